"""Everything that a player can do to the story: find it, and call the history."""

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory import chores
from memory.direction import situation
from stories.history import correcting, moves, narrating, storylines, writing
from stories.history.change import Change, Stale
from stories.models import Branch, Kind, Passage, SavePoint
from stories.pictures import scenes, waiting
from storyteller.play import forms
from storyteller.play.commands import player_command

undo = player_command(deed=gettext_lazy("%(name)s undid a turn"))(moves.undo)
redo = player_command(deed=gettext_lazy("%(name)s redid a turn"))(moves.redo)
carry_on = player_command(deed=gettext_lazy("%(name)s asked the narrator to go on"))(
    writing.carry_on
)
keep = player_command(deed=gettext_lazy("%(name)s kept an unfinished reply"))(narrating.keep)
drop = player_command(deed=gettext_lazy("%(name)s dropped an unfinished reply"))(narrating.drop)


@player_command(forms.SendForm, deed=gettext_lazy("%(name)s made a move"))
def send(change: Change, kind: Kind, text: str, picture: str) -> None:
    writing.send(change, kind, text)
    if picture:
        waiting.send_with(change.head.passage, picture)


@player_command(forms.StopForm, deed=gettext_lazy("%(name)s stopped the narrator"))
def stop(change: Change, narration: int) -> None:
    narrating.stop(change, narration)


@player_command(forms.RetryForm, deed=gettext_lazy("%(name)s asked for another take"))
def retry(change: Change, passage: int | None) -> None:
    if passage is None:
        writing.retry_latest(change)
    else:
        writing.retry(change, change.shown(passage))
    if (asked := change.running) and asked.replaces:
        situation.before_retry(asked.replaces, asked.parent)


@player_command(forms.TakeForm, deed=gettext_lazy("%(name)s stepped to another take"))
def step_to_take(change: Change, parent: int, take: int) -> None:
    moves.step_to_take(change, parent, take)


@player_command(forms.TargetForm, deed=gettext_lazy("%(name)s went to another turn"))
def go_to(change: Change, target: int) -> None:
    passages = Passage.objects.filter(story=change.head.story_id, depth__gt=0)
    moves.go_to(change, _one(passages, target))


@player_command(forms.RewriteForm, deed=gettext_lazy("%(name)s rewrote a passage"))
def rewrite(change: Change, passage: int, text: str) -> None:
    old = change.shown(passage)
    writing.rewrite(change, old, text)
    scenes.carry_over(old, change.head.passage)


@player_command(forms.CorrectForm, deed=gettext_lazy("%(name)s corrected a passage"))
def correct(change: Change, passage: int, text: str, everywhere: bool) -> None:
    corrected = change.shown(passage)
    if correcting.correct(change, corrected, text, everywhere=everywhere):
        chores.after_correction(corrected)


@player_command(forms.NewSavePointForm, deed=gettext_lazy("%(name)s made a save point"))
def add_save_point(change: Change, passage: int, name: str) -> None:
    place = change.shown(passage)
    name = name or _("Turn %(turn)d") % {"turn": place.turn}
    SavePoint.objects.create(story_id=place.story_id, passage=place, name=name)


@player_command(forms.TargetForm, deed=gettext_lazy("%(name)s restored a save point"))
def restore_save_point(change: Change, target: int) -> None:
    moves.go_to(change, _save_point(change, target).passage)


@player_command(forms.RenameForm, deed=gettext_lazy("%(name)s renamed a save point"))
def rename_save_point(change: Change, target: int, name: str) -> None:
    _rename(_save_point(change, target), name)


@player_command(forms.TargetForm, deed=gettext_lazy("%(name)s discarded a save point"))
def discard_save_point(change: Change, target: int) -> None:
    _save_point(change, target).delete()


@player_command(forms.TargetForm, deed=gettext_lazy("%(name)s restored a storyline"))
def reopen_storyline(change: Change, target: int) -> None:
    moves.reopen(change, _storyline(change, target))


@player_command(forms.RenameForm, deed=gettext_lazy("%(name)s renamed a storyline"))
def rename_storyline(change: Change, target: int, name: str) -> None:
    _rename(_one(Branch.objects.filter(story=change.head.story_id), target), name)


@player_command(forms.TargetForm, deed=gettext_lazy("%(name)s discarded a storyline"))
def discard_storyline(change: Change, target: int) -> None:
    storylines.discard(change, _storyline(change, target))


def _save_point(change: Change, pk: int) -> SavePoint:
    return _one(SavePoint.objects.filter(story=change.head.story_id), pk)


def _storyline(change: Change, pk: int) -> Branch:
    return _one(storylines.kept(change.head.story_id), pk)


def _rename(named: SavePoint | Branch, name: str) -> None:
    named.name = name
    named.save(update_fields=["name"])


def _one[Row: Model](rows: QuerySet[Row], pk: int) -> Row:
    row = rows.filter(pk=pk).first()
    if row is None:
        raise Stale
    return row
