import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from msgspec.structs import replace

from bundles.document import Card
from bundles.loading import load_story
from stories.models import Scenario, Story
from stories.pictures import files
from tests.bundles.helpers import HEALTH, picture
from tests.scenarios.helpers import COIN, Form, editor, ferry, select, stored, texts

pytestmark = pytest.mark.django_db


def part(client, scenario, path):
    under = f"{scenario.get_absolute_url()}edit/"
    return Form(client, client.get(under + path), under=under)


def card_form(client, scenario, title):
    listed = client.get(f"{scenario.get_absolute_url()}edit/lore/list/", {"q": title})
    return part(client, scenario, select(listed, ".lore-card")[0].attributes["hx-get"])


def again(form, response, selector="form"):
    under = form.address[: form.address.index("edit/") + 5] if selector == "form" else ""
    return Form(form.client, response, selector, under)


def upload(data=None):
    return SimpleUploadedFile("cover.png", data or picture((80, 100)))


def test_a_new_scenario_is_written_with_a_cover_and_several_openings(client):
    form = Form(client, client.get("/scenarios/new/"), "#scenario")
    saved = form.send(title="Fog", tags="a, b,a", opening=["One", " ", "Two\r\n"], cover=upload())

    scenario = Scenario.objects.get()
    assert saved.url == f"{scenario.get_absolute_url()}edit/"
    assert (scenario.title, scenario.tags, scenario.openings) == (
        "Fog",
        ["a", "b"],
        ["One", "Two\n"],
    )
    assert files.size(scenario.picture) == (80, 100)


def test_a_save_changes_what_was_typed_and_nothing_else(client):
    scenario = ferry()
    before = stored(scenario)
    assert editor(client, scenario).send(premise="A sea.").status_code == 302
    assert stored(scenario) == replace(before, premise="A sea.")


def test_openings_past_the_page_are_kept_and_can_be_reached(client):
    openings = [f"Opening {n}" for n in range(1000)]
    scenario = ferry(openings=openings)
    editor(client, scenario).send(opening=["The only early one"])
    assert stored(scenario).openings == ["The only early one", *openings[20:]]

    last = editor(client, scenario, "?from=980")
    assert last.values["opening"] == ["Opening 999"]
    last.send(opening=["Last"])
    assert stored(scenario).openings == ["The only early one", *openings[20:-1], "Last"]


def test_a_page_holds_no_more_openings_than_a_request_can_carry(client):
    scenario = ferry(openings=["a" * 600_000, "b" * 600_000])
    form = editor(client, scenario)
    assert len(form.values["opening"]) == 1 and select(form.response, '[href^="?from=1"]')


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"title": ""}, "required"),
        ({"tags": "x" * 201}, "100 tags"),
        ({"opening": "x" * 1_000_001}, "Opening 1:"),
        ({"opening": "a\0b"}, "Opening 1:"),
        ({"opening": ["x"] * 31}, "1000"),
        ({"cover": b"<svg/>"}, "was not used"),
    ],
)
def test_a_bad_save_says_why_and_keeps_what_was_typed(client, typed, complaint):
    scenario = ferry(openings=["Go."] * 990)
    before = stored(scenario)
    if "cover" in typed:
        typed = {"cover": upload(typed["cover"])}
    refused = editor(client, scenario).send(premise="A sea.", **typed)
    assert complaint in " ".join(texts(refused, ".errorlist, .error"))
    assert texts(refused, "[name=premise]") == ["A sea."] and stored(scenario) == before


def test_a_stale_save_is_refused_and_keeps_what_was_typed(client):
    scenario = ferry()
    first, second = editor(client, scenario), editor(client, scenario)
    first.send(premise="Theirs.")

    refused = second.send(premise="Mine.", opening=["My opening."])

    assert stored(scenario).premise == "Theirs."
    assert "Premise: Theirs." in texts(refused, "[role=alert] p")
    again(second, refused, "#scenario").send()
    assert (stored(scenario).premise, stored(scenario).openings) == ("Mine.", ["My opening."])


def test_a_save_to_a_deleted_scenario_can_be_kept_as_a_new_one(client):
    form = editor(client, ferry())
    Scenario.objects.all().delete()
    refused = form.send(premise="Mine.")
    assert refused.status_code == 404 and not Scenario.objects.exists()
    again(form, refused, "#scenario").send()
    assert Scenario.objects.get().premise == "Mine."


def test_the_cover_is_replaced_and_removed_with_its_file(
    client, media, django_capture_on_commit_callbacks
):
    scenario = ferry()
    with django_capture_on_commit_callbacks(execute=True):
        editor(client, scenario).send(cover=upload())
    assert [files.size(each.stem) for each in media.rglob("*.webp")] == [(80, 100)]
    with django_capture_on_commit_callbacks(execute=True):
        editor(client, scenario).send(no_cover="on")
    assert not stored(scenario).picture and not list(media.rglob("*.webp"))


def test_the_fill_ins_are_shown_as_they_are_typed_and_nothing_is_saved(client):
    scenario = ferry(lore=[Card("Debt", "${A sum}")])
    form = editor(client, scenario)
    assert texts(form.response, "#fill-ins li") == ["Your name Ada", "A sum"]

    form.address = f"{scenario.get_absolute_url()}edit/fill-ins/"
    found = form.send(title="", premise="${<b>A fear</b>}", opening=[""])

    assert texts(found, "li") == ["<b>A fear</b>", "A sum"]
    assert stored(scenario).premise == "A river."


def test_a_card_is_edited_among_five_thousand_while_the_main_form_is_open(
    client, django_assert_max_num_queries
):
    lore = [Card(f"Card {n}", f"Text {n}.") for n in range(4999)]
    scenario = ferry(lore=[*lore, COIN])
    main = editor(client, scenario)
    with django_assert_max_num_queries(4):
        listed = client.get(f"{scenario.get_absolute_url()}edit/lore/")
    assert len(select(listed, ".lore-card")) == 20 and len(main.response.content) < 20_000

    card_form(client, scenario, "COIN").send(text="Paid.")

    assert main.send(title="New").status_code == 302
    assert stored(scenario).lore == [*lore, replace(COIN, text="Paid.")]


def test_cards_are_added_checked_and_deleted(client):
    scenario = ferry()
    new = part(client, scenario, "lore/new/")
    assert "required" in new.send(text="Long.").text
    assert "1000" in texts(new.send(title="Oar", keys="x" * 1001), ".error")[0]
    new.send(title="Oar", text="Long.", keys="oar, paddle")
    assert stored(scenario).lore == [COIN, Card("Oar", "Long.", ["oar", "paddle"])]

    client.post(card_form(client, scenario, "coin").address.partition("?")[0] + "delete/")
    assert [card.title for card in stored(scenario).lore] == ["Oar"]


def test_a_stale_card_overwrites_nothing_and_can_be_kept(client):
    scenario = ferry()
    first, second = card_form(client, scenario, "coin"), card_form(client, scenario, "coin")
    first.send(text="Theirs.")
    refused = second.send(text="Mine.")
    client.post(second.address.partition("?")[0] + "delete/")
    assert [card.text for card in stored(scenario).lore] == ["Theirs."]

    again(second, refused).send()
    assert [card.text for card in stored(scenario).lore] == ["Theirs.", "Mine."]


def test_trackers_are_added_checked_and_removed(client):
    scenario = ferry()
    new = part(client, scenario, "tracker/")
    assert "Another tracker has this name" in new.send(name="health").text
    assert "above the highest" in new.send(name="Gold", least=5, most=1).text
    new.send(name="Gold", initial_value="3")
    assert [(each.name, each.start) for each in stored(scenario).trackers][1:] == [("Gold", 3)]

    first, second = (part(client, scenario, "tracker/?key=hp") for _ in range(2))
    first.send(most=20)
    assert "changed somewhere else" in second.send(remove="").text
    assert stored(scenario).trackers[0] == replace(HEALTH, most=20)
    part(client, scenario, "tracker/?key=hp").send(remove="")
    assert [each.name for each in stored(scenario).trackers] == ["Gold"]


def test_editing_or_deleting_a_scenario_never_changes_a_story_in_progress(client, background):
    scenario = ferry()

    def begin():
        client.post(scenario.get_absolute_url())
        return Story.objects.latest("pk")

    def facets(story):
        whole, cover = load_story(story.pk), Story.objects.get(pk=story.pk).cover
        setup = (whole.title, whole.premise, whole.persona, whole.instructions, whole.authors_note)
        told = [each.text for each in whole.passages]
        return (*setup, told, whole.lore, whole.world.trackers, files.read(cover))

    early = begin()
    before = facets(early)
    names = ("title", "premise", "persona", "instructions", "authors_note", "opening")
    editor(client, scenario).send(**dict.fromkeys(names, "New"), cover=upload())
    card_form(client, scenario, "coin").send(text="New")
    part(client, scenario, "tracker/?key=hp").send(most=20)
    late = begin()
    client.post(f"{scenario.get_absolute_url()}delete/")

    assert facets(early) == before and all(before)
    # The control: each edit does reach a story that begins afterwards.
    assert all(new and new != old for new, old in zip(facets(late), before, strict=True))


def test_a_duplicate_is_whole_and_apart(client):
    scenario = ferry(title="x" * 200)
    client.post(f"{scenario.get_absolute_url()}copy/")
    copy = Scenario.objects.latest("pk")
    assert stored(copy) == replace(stored(scenario), title="x" * 193 + " (copy)")
    editor(client, copy).send(premise="A sea.")
    assert (stored(scenario).premise, stored(copy).premise) == ("A river.", "A sea.")


def test_deleting_asks_first(client):
    address = f"{ferry().get_absolute_url()}delete/"
    assert "cannot be undone" in client.get(address).text and Scenario.objects.exists()
    client.post(address)
    assert not Scenario.objects.exists()
