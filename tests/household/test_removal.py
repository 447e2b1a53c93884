"""What a removed member leaves in the stories that go on."""

import pytest
from django.contrib.auth.models import User
from selectolax.lexbor import LexborHTMLParser

from stories import players
from storyteller.household import members
from storyteller.household.member_forms import JoinForm, PasswordForm
from tests.factories import Player, new_story
from tests.household.family import QUICK_HASHER, householder, is_signed_in, joining, member, phone


@pytest.fixture(autouse=True)
def _quick(db, settings):
    settings.PASSWORD_HASHERS = QUICK_HASHER


def played(owner, guest=None):
    story = new_story("Once.", owner=owner, persona="A keeper.")
    Player(story).send("I climb.", reply="Up.")
    if guest:
        story.shares.create(member=guest, may_play=True)
        story.characters.create(member=guest, name="Bram")
        Player(story).send("I follow.", reply="Up too.")
        story.passages.filter(text="I follow.").update(author=guest)
    return story


def maker(story, text):
    by = players.maker(story.passages.get(text=text), players.several(story.pk))
    return by.name, by.description, by.is_playing


def test_a_removed_guests_moves_do_not_become_the_owners():
    ada, bo = householder(), member("Bo")
    story, device, desk = played(ada, bo), phone(bo), phone(ada)

    members.remove(bo, None)

    assert maker(story, "I follow.") == ("Bram", "", False)
    assert not is_signed_in(device) and not story.shares.exists()
    assert list(members.everyone()) == [ada]
    for page in ("/people/", f"/stories/{story.pk}/share/"):
        assert "Bo" not in LexborHTMLParser(desk.get(page).text).text()  # A token may spell it.
    by = LexborHTMLParser(desk.get(story.get_absolute_url()).text).css(".by")[-1]
    assert by.text() == "Bram Bo (earlier player)"
    assert not User.objects.filter(pk=bo.pk).exists()
    assert JoinForm(joining("Bo"), User()).commit()


def test_an_heir_who_played_along_keeps_their_own_character():
    ada, bo = householder(), member("Bo")
    ours, alone = played(bo, ada), played(bo)

    members.remove(bo, ada)

    assert maker(ours, "I climb.") == ("Bo", "A keeper.", False)
    assert maker(ours, "I follow.") == ("Bram", "", True)
    story, several = players.with_players(alone.pk)
    assert (story.owner, story.persona, several) == (ada, "A keeper.", ())


def test_a_password_set_during_a_removal_brings_nobody_back():
    ada, bo = householder(), member("Bo")
    form = PasswordForm(joining("Bo"), User.objects.get(pk=bo.pk))

    members.remove(bo, None)
    form.commit()

    assert list(User.objects.all()) == [ada]
