from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.sessions.models import Session
from websockets.exceptions import ConnectionClosed

from memory.lore import cards
from memory.lore.models import Card
from storyteller.narration import wording
from tests.device import text_of, until
from tests.factories import new_story


@pytest.fixture
def table(family, open_story):
    story, *members = family
    return [open_story(story, member) for member in members]


def name(device, name, description="", was=None):
    was = was or device.look("character/").css_first("[name=was]").attributes["value"]
    return device.post("character", name=name, description=description, was=was)


def play(device, text, kind="do"):
    device.note(device.http.get("now/").text)
    device.play(text, kind)


def is_dismissed(device):
    with pytest.raises(ConnectionClosed) as closed:
        device.hear_until("the end of time")
    return closed.value.rcvd.code == 4000


def test_the_narrator_is_told_who_makes_each_move_and_to_speak_for_none(table, standin):
    ada, sam, _ = table
    name(sam, "Bram", "A smuggler.")

    play(ada, "I climb.")
    play(sam, "Wait!", "say")
    play(sam, "It rains.", "story")

    system, *story = (message["content"] for message in standin.narrations[-1]["messages"])
    assert "not for Ada, nor Bram" in system and "Gran" not in system
    assert "Ada. A keeper." in system and "Bram. A smuggler." in system
    assert system.count("A keeper.") == 1
    assert story[2] == "> Ada: I climb.\nNarrator, describe what Ada sees and hears next."
    assert story[4].startswith('> Bram says: "Wait!"\nNarrator, describe what Bram sees')
    assert {"\nAda:", "\nBram says:"} < set(standin.narrations[-1]["options"]["stop"])
    assert story[6].startswith("Bram's player")
    assert [by.text() for by in ada.look().css(".by")] == ["Ada", "Bram Sam", "Bram Sam"]


def test_each_prompt_extends_the_last_whoever_comes_and_goes(family, open_story, standin):
    story, ada, sam, _ = family
    host = open_story(story, ada)
    play(host, "I climb.")
    guest = open_story(story, sam)
    play(guest, "I follow.")
    guest.socket.close()
    play(host, "I wait.")

    first, second, third = map(text_of, standin.narrations)

    assert second.startswith(first) and third.startswith(second)


def test_a_story_with_only_readers_is_prompted_and_shown_as_solo(family, open_story, standin):
    story, ada, sam, _ = family
    assert "data-together" in open_story(story, ada).look().css_first("#play").attributes
    story.shares.filter(member=sam).delete()
    device = open_story(story, ada)

    device.play("I climb.")

    system, *_, move = (message["content"] for message in standin.narrations[-1]["messages"])
    assert system == "".join(part.text for part in wording.fixed_parts(story, []))
    assert move == "> I climb. What happens?"
    assert "data-together" not in device.look().css_first("#play").attributes


def test_a_move_stays_its_players_when_rewritten_and_when_they_leave(table, family, standin):
    ada, sam, _ = table
    play(sam, "I folow.")
    family[0].shares.filter(member=family[2]).delete()

    ada.note(ada.http.get("now/").text)
    ada.do("rewrite", passage=ada.passage("I folow."), text="I follow.")
    ada.landed()

    prompt = text_of(standin.narrations[-1])
    assert "> Sam: I follow.\n" in prompt and "Sam's player has left" in prompt
    assert "nor Sam" not in prompt


def test_a_character_needs_a_name_of_its_own_and_a_stale_form_keeps_its_words(table):
    ada, sam, _ = table
    was = sam.look("character/").css_first("[name=was]").attributes["value"]

    assert "has that name" in name(sam, " ada ").text
    assert "Give it a name" in name(sam, " ").text
    assert name(sam, "<b>Bram</b>").status_code == 204
    stale = name(sam, "Wren", "A diver.", was).text

    assert "changed somewhere else" in stale and "A diver." in stale
    assert ada.look("character/").css_first(".cast strong").text() == "<b>Bram</b>"
    assert ada.post("send", kind="do", text="I was not made stale.").status_code == 200


def test_of_two_moves_sent_at_once_the_later_is_refused_and_told_why(table, standin, hold):
    players = table[:2]
    standin.say("Both wait.", hold=hold)

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda d: d.post("send", kind="do", text="I go."), players))

    assert sorted(answer.status_code for answer in answers) == [200, 409]
    late = [answer.status_code for answer in answers].index(409)
    why = f"{('Sam', 'Ada')[late]} made a move just before you, so your move was not sent"
    assert why in answers[late].text
    assert why in players[late].post("send", kind="do", text="I go.").text
    hold.set()
    players[late].landed()
    players[late].play("I go too.")
    assert table[2].transcript[1:4] == ["I go.", "Both wait.", "I go too."]


def test_everyone_hears_who_is_here_who_is_typing_and_who_did_what(table):
    ada, sam, gran = table
    assert "<bdi>Sam</bdi> is here" in ada.hear_until("<bdi>Gran</bdi> is reading")
    sam.type("I fol")
    gran.hear_until("<bdi>Sam</bdi> is typing")

    sam.play("I follow.")
    sam.do("undo")
    sam.socket.close()

    assert "story-update" in gran.hear_until("Sam undid a turn")
    assert "Sam" not in gran.hear_until("<story-company")


def test_a_reader_can_neither_command_nor_have_a_draft_read(table, family, standin):
    ada, _, gran = table
    lore = {"Gull": "It steals.", "Seal": "It barks."}
    cards.add(family[0], [Card(title=key, keys=[key], text=text) for key, text in lore.items()])
    play(ada, "I climb.")
    gran.note(gran.http.get("now/").text)

    for command in ("send", "undo", "retry", "continue", "character"):
        assert gran.post(command, kind="do", text="Boo.", name="Boo").status_code == 403
    gran.type("Gull")
    ada.type("Seal")

    until(lambda: "It barks." in text_of(standin.chats[-1]))
    assert not any("It steals." in text_of(chat) for chat in standin.chats)
    assert gran.transcript[1] == "I climb." and len(gran.transcript) == 3


def test_whoever_began_typing_first_is_read_ahead_until_they_stop(table, family, standin):
    ada, sam, _ = table
    lore = {"Gull": "It steals.", "Seal": "It barks."}
    cards.add(family[0], [Card(title=key, keys=[key], text=text) for key, text in lore.items()])

    for device, draft in ((ada, "Seal"), (sam, "Gull"), (ada, "Seal, I"), (sam, "Gull, I")):
        device.type(draft)
        device.rested()

    assert "It barks." in text_of(standin.chats[-1])
    assert "It steals." not in text_of(standin.chats[-1])
    ada.type("")
    until(lambda: "It steals." in text_of(standin.chats[-1]))


@pytest.mark.parametrize("loss", ["share", "play", "session", "password", "member"])
def test_a_loss_of_access_in_another_process_closes_only_that_socket(table, family, loss):
    ada, sam, gran = table
    share, member = family[0].shares.filter(member=family[2]), family[2]
    session = Session.objects.filter(pk=sam.http.cookies["storyteller_session"])

    {
        "share": share.delete,
        "play": lambda: share.update(may_play=False),
        "session": session.delete,
        "password": lambda: (member.set_unusable_password(), member.save()),
        "member": member.delete,
    }[loss]()

    assert is_dismissed(sam)
    ada.play("I climb.")
    assert gran.hear_until("I climb.")


def test_a_place_in_the_queue_is_shown_and_members_take_turns(family, open_story, standin, hold):
    _, ada, sam, _ = family
    devices = [open_story(new_story("Go.", owner=who), who) for who in (ada, ada, sam)]
    held = standin.say("Slowly.", hold=hold)
    devices[0].send("first")
    assert held.held.wait(30)

    devices[1].send("again")
    devices[1].hear_until("You are next")
    devices[2].send("mine")

    devices[2].hear_until("You are next")
    devices[1].hear_until("2 turns ahead of yours")
    hold.set()
    devices[1].landed()
    assert [text_of(chat).split()[-3] for chat in standin.narrations] == ["first", "mine", "again"]
