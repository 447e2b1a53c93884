"""A story that several played keeps its characters, and who made each move."""

import pytest
from django.contrib.auth.models import User
from selectolax.lexbor import LexborHTMLParser as Html

from bundles.checking import check
from bundles.document import BadFile, Character, File
from bundles.exporting import export_story
from bundles.importing import import_files
from bundles.loading import load_story
from stories import players
from stories.erasing import erase
from stories.models import Story
from storyteller.household import members
from tests.bundles.helpers import unzipped
from tests.device import text_of
from tests.factories import Player, new_story
from tests.household.family import phone

pytestmark = pytest.mark.django_db
GONE = " (earlier player)"


def shared():
    ada, sam = User.objects.create_user("Ada"), User.objects.create_user("Sam")
    story = new_story("Dusk.", owner=ada, persona="A keeper.")
    story.shares.create(member=sam, may_play=True)
    story.characters.create(member=sam, name="Bram", description="A smuggler.")
    Player(story).send("I climb.", reply="Up.")
    Player(story).send("I follow.", reply="Up too.")
    story.passages.filter(text="I follow.").update(author=sam)
    return story, ada, sam


def bundle_of(story):
    return export_story(story, "bundle").data


def copy_for(member, story):
    (arrival,) = import_files([File("story.zip", bundle_of(story))], member)
    return arrival.target


def bylines(story):
    page = phone(story.owner).get(story.get_absolute_url()).text
    return [by.text() for by in Html(page).css("#play[data-together] .by")]


def take_up(device, name):
    buttons = device.look("character/").css("[name=take_up]")
    (button,) = (each for each in buttons if each.text().endswith(name))
    return device.post("character", take_up=button.attributes["value"])


@pytest.mark.parametrize("importer", ["Ada", "Sam", "Cy"])
def test_an_import_keeps_every_name_and_matches_none_with_a_member(importer):
    story, *_ = shared()
    member = User.objects.get_or_create(username=importer)[0]

    copy = copy_for(member, story)

    assert bylines(copy) == ["Ada" + GONE, "Bram Sam" + GONE]
    assert bundle_of(copy) == bundle_of(story)
    assert not copy.shares.exists() and not copy.passages.exclude(author=None).exists()
    assert [(p.name, p.description, p.member_id) for p in players.several(copy.pk)] == [
        (importer, "", member.pk),
        ("Ada", "A keeper.", None),
        ("Bram", "A smuggler.", None),
    ]
    erase(Story.objects.filter(pk=copy.pk))


def test_a_story_played_alone_names_nobody_and_is_the_importers_own():
    story = new_story("Dusk.", owner=User.objects.create_user("Ada"))
    story.characters.create(member=story.owner, name="Wren")
    Player(story).send("I climb.", reply="Up.")

    copy = copy_for(cy := User.objects.create_user("Cy"), story)

    assert b"Ada" not in unzipped(bundle_of(story))["story.json"]
    assert (players.several(copy.pk), copy.characters.get().member) == ((), cy)
    assert bundle_of(copy) == bundle_of(story)
    assert b"> I climb." in export_story(copy, "text").data


@pytest.mark.parametrize("format", ["text", "markdown", "html", "epub"])
def test_a_book_says_who_moved(format):
    story, ada, _ = shared()
    for each in (story, copy_for(ada, story)):
        book = export_story(each, format).data
        book = unzipped(book)["part-1.xhtml"] if format == "epub" else book
        assert b"Ada: I climb." in book and b"Bram (Sam): I follow." in book


def test_a_removal_changes_nothing_in_the_bundle():
    story, _, sam = shared()
    before = bundle_of(story)

    members.remove(sam, None)

    assert bundle_of(story) == before and bylines(story) == ["Ada", "Bram Sam" + GONE]


def test_a_missing_character_and_two_with_no_player_are_refused():
    document = load_story(shared()[0].pk)
    del document.characters[1]
    with pytest.raises(BadFile, match="character, 1, is missing"):
        check(document)
    document.characters = [Character("A"), Character("B")]
    with pytest.raises(BadFile, match="Only one"):
        check(document)


@pytest.mark.django_db(transaction=True)
def test_carried_characters_are_told_to_the_narrator_and_can_be_taken_up(open_story, standin):
    story, ada, _ = shared()
    copy, cy = copy_for(ada, story), User.objects.create_user("Cy")
    copy.shares.create(member=cy, may_play=True)
    host, guest = open_story(copy, ada), open_story(copy, cy)
    bram = copy.characters.get(name="Bram").pk

    assert "already called Ada" in host.post("send", kind="do", text="I wait.").text
    assert take_up(host, "Ada").status_code == take_up(guest, "Bram").status_code == 204
    assert "just taken up" in host.post("character", take_up=bram).text
    guest.play("I wave.")

    prompt = text_of(standin.narrations[-1])
    assert all(move in prompt for move in ("Ada: I climb.", "Bram: I follow.", "Bram: I wave."))
    assert "has left" not in prompt and prompt.count("A keeper.") == 1
    assert bylines(copy) == ["Ada" + GONE, "Bram Sam" + GONE, "Bram Cy"]
    # Not the whole bundle, to which background work may be adding.
    before, after = (load_story(each.pk) for each in (copy, copy_for(cy, copy)))
    assert (after.characters, after.passages) == (before.characters, before.passages)


@pytest.mark.django_db(transaction=True)
def test_earlier_moves_stay_with_the_character_that_made_them(open_story, standin):
    story, ada, sam = shared()
    members.remove(sam, None)
    device = open_story(story, ada)

    device.do("rewrite", passage=device.passage("I follow."), text="I lead.")
    device.landed()
    take_up(device, "Bram")
    device.play("I wave.")

    prompt = text_of(standin.narrations[-1])
    assert all(move in prompt for move in ("Ada: I climb.", "Bram: I lead.", "Bram: I wave."))
    assert bylines(story) == ["Ada", "Bram Sam" + GONE, "Bram Ada"]
