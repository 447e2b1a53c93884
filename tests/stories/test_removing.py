"""Section 4 of the rules of history: discarding a storyline, and the bin."""

import pytest
from django.db import connection, models
from django.test.utils import isolate_apps
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser as Html

from stories.erasing import erase
from stories.history import storylines
from stories.history.change import Refused
from stories.models import Branch, Passage, Story
from tests.factories import Player, build_story, new_story


def texts(player):
    return set(player.story.passages.filter(depth__gt=0).values_list("text", flat=True))


def confirmation(client):
    field = Html(client.get("/bin/empty/").text).css_first("[name=up_to]")
    return {"up_to": field.attributes["value"]}


def test_4_1_nothing_is_removed_automatically(player):
    for number in range(30):
        player.send(f"Try {number}", reply=f"Reply {number}")
        player.retry(reply=f"Retry {number}")
        player.undo()

    assert (len(texts(player)), len(player.kept)) == (91, 29)


def test_4_2_a_discarded_storyline_takes_its_forks_and_is_listed_first(player):
    player.play("a", "b", "c")
    player.undo()
    player.play("fork")
    player.save_point("Goes")
    player.save_point("Stays", "A")
    player.undo(2)
    player.play("x", "y")
    player.undo()
    branch = player.passage("B").branch

    loss = storylines.loss_of(branch)
    assert (loss.turns, loss.forks.count()) == (3, 1)
    assert [point.name for point in loss.save_points] == ["Goes"]
    player.discard(branch)

    assert texts(player) == {"Dawn.", "a", "A", "x", "X", "y", "Y"}
    assert (player.transcript[-1], player.can_redo, player.kept) == ("X", True, [])
    assert player.story.save_points.get().name == "Stays"
    assert player.passage("x").take == 1


def test_4_2_the_storyline_i_am_reading_cannot_be_discarded(player):
    player.play("a")
    player.undo()

    with pytest.raises(Refused):
        player.discard(player.passage("A").branch)

    assert texts(player) == {"Dawn.", "a", "A"}


def test_4_2_a_storyline_with_thousands_of_nested_forks_can_be_discarded(db):
    player = Player(build_story(3000, forks=1500))
    player.go_to(player.now.line.at(1))
    player.play("x")

    player.discard(player.story.branches.earliest("pk"))

    assert len(texts(player)) == 3
    assert player.kept == []


def test_4_3_a_deleted_story_waits_whole_in_the_bin(player, client):
    player.play("a", "b")
    player.undo()
    link = f'href="{player.story.get_absolute_url()}"'

    client.post(f"/stories/{player.story.pk}/bin/")
    assert link not in client.get("/").text
    assert player.story.title in client.get("/bin/").text

    client.post(f"/bin/{player.story.pk}/restore/")
    assert link in client.get("/").text
    assert (player.transcript, player.can_redo) == (["Dawn.", "a", "A"], True)


def test_4_3_the_bin_is_emptied_only_once_i_confirm(player, client):
    doomed = Player(build_story(3000, forks=1500, binned_at=timezone.now()))
    doomed.save_point("Here")
    doomed.correct(doomed.now.head.passage, "Corrected.")
    doomed.send("Still running")

    client.post("/bin/empty/")
    assert Story.objects.count() == 2
    client.post("/bin/empty/", confirmation(client))

    assert list(Story.objects.all()) == [player.story]
    assert (Passage.objects.count(), Branch.objects.count()) == (2, 1)
    connection.check_constraints()


def test_4_3_a_story_binned_or_restored_since_i_was_asked_is_spared(player, client):
    restored, _ = (new_story(binned_at=timezone.now()) for _ in range(2))
    confirmed = confirmation(client)
    client.post(f"/bin/{restored.pk}/restore/")
    client.post(f"/stories/{player.story.pk}/bin/")

    client.post("/bin/empty/", confirmed)

    assert set(Story.objects.all()) == {player.story, restored}


def test_emptying_my_bin_leaves_another_members_alone(player, client, django_user_model):
    guest = django_user_model.objects.create(username="guest")
    theirs = new_story(owner=guest, binned_at=timezone.now())
    client.post(f"/stories/{player.story.pk}/bin/")

    client.post("/bin/empty/", confirmation(client))

    assert list(Story.objects.all()) == [theirs]


@pytest.mark.django_db(transaction=True)
@isolate_apps("stories")
def test_erasing_follows_whatever_another_app_hangs_on_a_row():
    class Row(models.Model):
        class Meta:
            abstract = True
            app_label = "stories"

        def __str__(self):
            return str(self.pk)

    class Tale(Row):
        pass

    class Note(Row):
        tale = models.ForeignKey(Tale, models.CASCADE, related_name="+")

    class Gloss(Row):
        note = models.ForeignKey(Note, models.CASCADE, null=True)
        replies_to = models.ForeignKey("self", models.CASCADE, null=True)

    class Mention(Row):
        note = models.ForeignKey(Note, models.SET_NULL, null=True)

    tables = [Tale, Note, Gloss, Mention]
    with connection.schema_editor() as editor:
        for table in tables:
            editor.create_model(table)
    try:
        goes, stays = (Note.objects.create(tale=Tale.objects.create()) for _ in range(2))
        for note in (goes, stays):
            Gloss.objects.create(replies_to=Gloss.objects.create(note=note))
            Mention.objects.create(note=note)

        erase(Tale.objects.filter(pk=goes.tale_id))

        assert [table.objects.count() for table in tables] == [1, 1, 2, 2]
        assert {mention.note for mention in Mention.objects.all()} == {None, stays}
    finally:
        with connection.schema_editor() as editor:
            for table in reversed(tables):
                editor.delete_model(table)
