from django.urls import include, path

from storyteller.scenarios import (
    drafting,
    editor,
    from_story,
    keeping,
    lore,
    shelf,
    starting,
    trackers,
)

_any = [
    path("", starting.show, name="show"),
    path("copy/", keeping.copy),
    path("export/", keeping.export),
]
# The Lore panel's templates ask for these by their relative addresses.
_editing = [
    path("", editor.edit, name="edit"),
    path("fill-ins/", editor.fill_ins, name="fill_ins"),
    path("lore/", lore.panel),
    path("lore/list/", lore.panel, {"template": "lore/list.html"}),
    path("lore/new/", lore.edit),
    path("lore/<int:card_id>/", lore.edit),
    path("lore/<int:card_id>/delete/", lore.delete),
    path("trackers/", trackers.panel),
    path("tracker/", trackers.edit),
]

app_name = "scenarios"
urlpatterns = [
    path("scenarios/", shelf.page, name="shelf"),
    path("scenarios/strip/", shelf.strip, name="strip"),
    path("scenarios/new/", editor.new, name="new"),
    path("scenarios/new/fill-ins/", editor.fill_ins, name="fill_ins"),
    path("scenarios/draft/", drafting.draft, name="draft"),
    path("scenarios/included/", keeping.show_hidden, name="show_hidden"),
    path("scenarios/included/<slug:shipped>/", include(_any)),
    path("scenarios/included/<slug:shipped>/hide/", keeping.hide, name="hide"),
    path("scenarios/<int:scenario_id>/", include(_any)),
    path("scenarios/<int:scenario_id>/edit/", include(_editing)),
    path("scenarios/<int:scenario_id>/share/", keeping.share, name="share"),
    path("scenarios/<int:scenario_id>/delete/", keeping.delete, name="delete"),
    path("stories/<int:story_id>/scenario/", from_story.save),
]
