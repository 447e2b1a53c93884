from typing import Any

from django.urls import path

from storyteller.play import actions, adjusting, characters, ideas, inspector, panels, views
from storyteller.play.socket import StorySocket

app_name = "play"
urlpatterns = [
    path("", views.play, name="page"),
    path("now/", views.catch_up),
    path("earlier/<int:depth>/", views.earlier),
    # Commands.
    path("send/", actions.send),
    path("continue/", actions.carry_on),
    path("retry/", actions.retry),
    path("undo/", actions.undo),
    path("redo/", actions.redo),
    path("stop/", actions.stop),
    path("keep/", actions.keep),
    path("drop/", actions.drop),
    path("take/", actions.step_to_take),
    path("go/", actions.go_to),
    path("rewrite/", actions.rewrite, name="rewrite"),
    path("correct/", actions.correct, name="correct"),
    path("save-points/add/", actions.add_save_point),
    path("save-points/restore/", actions.restore_save_point),
    path("save-points/rename/", actions.rename_save_point),
    path("save-points/discard/", actions.discard_save_point),
    path("storylines/reopen/", actions.reopen_storyline),
    path("storylines/rename/", actions.rename_storyline),
    path("storylines/discard/", actions.discard_storyline),
    path("world/set/", adjusting.set_entry),
    path("world/end/", adjusting.end_entry),
    path("world/strike/", adjusting.strike_entry),
    path("world/track/", adjusting.set_tracker),
    path("world/suggestions/accept/", adjusting.accept_suggestion),
    path("world/suggestions/discard/", adjusting.discard_suggestion),
    path("ideas/", ideas.suggest),
    # Dialogs.
    path("character/", characters.character),
    path("passages/<int:passage_id>/edit/", views.passage_dialog, {"template": "play/edit.html"}),
    path("passages/<int:passage_id>/save/", views.passage_dialog, {"template": "play/save.html"}),
    path("storylines/<int:storyline_id>/discard/", views.confirm_discard),
    path("storylines/<int:pk>/rename/", views.rename_dialog, {"kind": "storylines"}),
    path("save-points/<int:pk>/rename/", views.rename_dialog, {"kind": "save-points"}),
    # Panels.
    path("setup/", panels.setup, name="setup"),
    path("chores/", panels.chores, {"template": "play/chores.html"}),
    path("memory/", panels.chores, {"template": "play/memory.html"}),
    path("prompt/", inspector.next_prompt),
    path("passages/<int:passage_id>/prompt/", inspector.past_prompt),
]

story_socket: Any = StorySocket.as_asgi()
sockets = [path("stories/<int:story_id>/socket/", story_socket)]
