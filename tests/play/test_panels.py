from tests.device import text_of
from tests.factories import build_story

SETUP = {"title": "Bells", "premise": "A drowned town.", "persona": "Ada, a diver."}


def test_the_set_up_can_be_edited_during_play(device, standin):
    device.play("a")

    device.do("setup", version=0, instructions="Be brief.", authors_note="A storm nears.", **SETUP)
    device.play("b")

    system, *_, last = standin.narrations[-1]["messages"]
    assert all(text in system["content"] for text in ("A drowned town.", "Ada,", "Be brief."))
    assert "A storm nears." in text_of(standin.narrations[-1])
    assert last["content"].endswith("> b What happens?")
    assert device.look().css_first("#title").text() == "Bells"


def test_a_stale_set_up_is_refused_and_not_lost(device):
    device.do("setup", version=0, **SETUP)

    refused = device.do("setup", version=0, **SETUP | {"premise": "A desert."}).text

    device.story.refresh_from_db()
    assert device.story.premise == "A drowned town."
    assert "A desert." in refused
    assert "A drowned town." in refused
    assert 'name="version" value="1"' in refused


def test_every_kept_storyline_can_be_reached_through_the_pages(open_story):
    device = open_story(build_story(60, forks=45))

    page, found = device.look("saved/"), []
    while True:
        found += [card.attributes["data-target"] for card in page.css("[data-target]")]
        if not (more := page.css_first("button[hx-get]")):
            break
        page = device.look(more.attributes["hx-get"])

    assert len(found) == len(set(found)) == 45


def test_earlier_turns_never_go_past_the_head(open_story):
    device = open_story(build_story(3, prose=["One.", "Two.", "Three."]))
    assert "Three." in device.look("earlier/999/").text()

    device.do("undo")

    assert "Three." not in device.look("earlier/999/").text()
