import pytest
from django.contrib.auth.models import User
from selectolax.lexbor import LexborHTMLParser as Html

from memory.world import chips, recording
from memory.world import events as e
from memory.world.models import Record, World
from memory.world.trackers import Band, Tracker
from stories.models import Story

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def visit(client, keeper, background):
    class Visit:
        url = keeper.story.get_absolute_url()

        def get(self, path=""):
            return Html(client.get(f"{self.url}world/{path}").text)

        def post(self, path, **fields):
            fields = {"version": keeper.now.head.version, **fields}
            return client.post(f"{self.url}world/{path}", fields)

        def form(self, key):
            """What the editor would send, untouched."""
            page = self.get(f"tracker/?key={key}")
            fields = {
                i.attributes["name"]: i.attributes.get("value", "") for i in page.css("input")
            }
            fields |= {box.attributes["name"]: box.text() for box in page.css("textarea")}
            chosen = page.css_first("option[selected]") or page.css_first("option")
            return fields | {"kind": chosen.attributes["value"]}

    return Visit()


def test_each_entry_leads_to_the_turn_that_made_it_true(visit, keeper):
    passage = keeper.turn("You take the key.", took=["key"])
    keeper.earn(1)
    row = visit.get().css_first('[aria-label="What you carry"] li')
    assert row.css_first(".origin").attributes["data-dialog"] == f"passages/{passage.pk}/"


def test_a_player_can_fix_anything_and_undo_takes_it_back(visit, keeper):
    start = keeper.world
    for path, fields, text in [
        ("set/", {"section": "places", "name": "Mill"}, "Now at: Mill"),
        ("set/", {"section": "items", "name": "kye"}, "Now carried: kye"),
        ("set/", {"section": "items", "was": "kye", "name": "key"}, "Disregard: kye\nNow carr"),
        ("end/", {"section": "items", "was": "key"}, "No longer carried: key"),
        ("set/", {"section": "people", "name": "Ana", "present": "on"}, "Ana is here"),
        (
            "set/",
            {"section": "people", "name": "Ana", "condition": "ill"},
            "Ana is not here\nAna: i",
        ),
        ("set/", {"section": "threads", "name": "Who?"}, "Unresolved: Who?"),
        ("end/", {"section": "threads", "was": "Who?"}, "Resolved: Who?"),
        ("set/", {"section": "facts", "name": "100% so"}, "Fact: 100% so"),
        ("strike/", {"section": "facts", "was": "100% so"}, "Not true: 100% so"),
        ("track/", {"tracker": "gold", "value": "2.5"}, "Gold: 2.5"),
    ]:
        before = keeper.world
        assert visit.post(path, **fields).status_code == 200
        assert keeper.transcript[-1].startswith(text)
        assert keeper.world != before
    keeper.undo(11)
    assert keeper.world == start


@pytest.mark.parametrize(
    ("path", "fields", "reason"),
    [
        ("set/", {"section": "items", "name": " "}, "Write something"),
        ("set/", {"section": "items", "name": "x" * 201}, "the most is 200"),
        ("set/", {"section": "items", "name": "key", "version": 99}, "moved on"),
        ("track/", {"tracker": "gold", "value": "nan"}, "Enter a number"),
        ("track/", {"tracker": "gone", "value": "1"}, "has been removed"),
        ("suggestions/accept/", {"passage": 1, "target": 1}, "moved on"),
    ],
)
def test_a_bad_or_stale_fix_is_refused_with_the_reason(visit, keeper, path, fields, reason):
    response = visit.post(path, **fields)
    assert (response.status_code, reason in response.text) == (409, True)
    assert keeper.transcript == ["The lamp is lit."]


def test_a_dismissed_suggestion_does_not_come_back(visit, keeper):
    passage = keeper.turn("A key lies here.", lambda claim: "You see", took=["key"])
    mark = visit.get().css_first(".suggested li").attributes["data-target"]
    assert visit.post("suggestions/discard/", passage=passage.pk, target=mark).status_code == 200
    assert (keeper.suggestions(passage), keeper.names("items"), keeper.jobs()) == ([], [], [])


def test_markup_stays_text(visit, keeper):
    name, passage = '"><img src=x>', keeper.now.head.passage
    keeper.track(Tracker(name, name))
    recording.record(passage, [e.Gained(name), e.Changed(name, 1)])
    Record.objects.update(suggestions=e.encode([e.Met(name)]))
    for page in (visit.get(), visit.get("trackers/"), Html(chips.under([passage])[passage.pk])):
        assert name in page.text()
        assert not page.css("img")


def test_the_editor_keeps_every_rule_and_a_renamed_tracker_keeps_its_value(visit, keeper):
    bands = (Band(-5, -1, "in debt"), Band(-1, 9.5, "2nd rank"))
    rules = {"initial": 1, "least": -5, "most": 9.5, "cap": 3, "cooldown": 2, "bands": bands}
    keeper.track(Tracker("gold", "Gold", description="Coins", cues=("gold", "coin"), **rules))
    keeper.earn(2)

    visit.post("tracker/?key=gold", **visit.form("gold") | {"name": "Crowns"})

    renamed = Tracker("gold", "Crowns", description="Coins", cues=("gold", "coin"), **rules)
    assert World.of(keeper.story.pk).trackers == {"gold": renamed}
    assert "3/9.5 (2nd rank)" in visit.get().text()


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ({"bands": "poorly"}, "like “0 to 30"),
        ({"least": "5", "most": "1"}, "above the highest"),
        ({"initial_value": "lots"}, "Enter a number"),
        ({"name": "gold"}, "Another tracker"),
        ({"version": "1"}, "changed somewhere else"),
    ],
)
def test_a_bad_or_stale_tracker_is_refused_and_keeps_what_was_typed(visit, keeper, typed, reason):
    fields = visit.form("new") | {"name": "Luck", "description": "My own words"} | typed
    page = visit.post("tracker/?key=new", **fields).text
    assert reason in page
    assert "My own words" in page
    assert list(World.of(keeper.story.pk).trackers) == ["gold"]


def test_a_tracker_can_be_removed(visit, keeper):
    passage = keeper.earn(2)
    visit.post("tracker/?key=gold", **visit.form("gold"), remove="")
    assert "Gold" not in visit.get().text() + chips.under([passage])[passage.pk]


def test_a_stranger_finds_nothing(visit, keeper, client):
    Story.objects.update(owner=User.objects.create(username="other"))
    for path in ("", "entry/items/", "value/?key=gold", "trackers/", "tracker/"):
        assert client.get(f"{visit.url}world/{path}").status_code == 404
    for path in ("switch/", "tracker/", "set/", "track/", "suggestions/accept/"):
        assert visit.post(path).status_code == 404


def test_a_suggestion_is_listed_once_and_only_while_it_would_change_something(visit, keeper):
    for _ in range(2):
        keeper.turn("A key lies here.", lambda claim: "You see", took=["key"])
    assert len(visit.get().css(".suggested li")) == 1
    keeper.fix(e.Gained("key"))
    assert not visit.get().css(".suggested li")


def test_a_name_that_could_not_be_read_back_is_never_stored(visit, keeper):
    keeper.fix(e.Gained("red key"))
    assert visit.post("end/", section="items", was=f"red{' ' * 300}key").status_code == 409
    assert keeper.names("items") == ["red key"]
