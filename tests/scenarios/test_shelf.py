import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from stories.models import Scenario
from storyteller.household.owner import owner
from tests.factories import new_story
from tests.scenarios.helpers import ferry, select, texts

pytestmark = pytest.mark.django_db


def titles(client, path="/scenarios/", **query):
    return texts(client.get(path, query), ".scenarios strong")


def test_search_and_tags_narrow_the_shelf_in_any_script(client):
    ferry(title="Паром", tags=["Река", "Horror"])
    ferry(title="Bridge", tags=["река"], description="", premise="100% of 霧の橋")

    assert titles(client, q="пАРОМ crossing") == ["Паром"]
    assert titles(client, q="霧") == titles(client, q="%") == ["Bridge"]
    assert titles(client, tag="РЕКА") == ["Bridge", "Паром"]
    assert titles(client, tag="horror") == ["Паром", "Thirty-Two Came Up"]
    assert titles(client, tag="horror", q="lamps") == ["Thirty-Two Came Up"]
    assert "No scenario matches" in client.get("/scenarios/", {"tag": "ре", "page": "x"}).text


def test_another_members_scenario_and_tags_show_only_once_shared(client):
    scenario = ferry(User.objects.create(username="Bo"), tags=["xyzzy"])
    for path in ("/scenarios/", "/scenarios/strip/"):
        assert "xyzzy" not in client.get(path).text
    scenario.shares.create(member=owner())
    for path in ("/scenarios/", "/scenarios/strip/"):
        page = client.get(path)
        assert "xyzzy" in page.text and "From Bo. One crossing." in texts(page, ".faint")
        assert "The <i>Ferry</i>" in texts(page, "strong")


def test_a_thousand_scenarios_take_the_queries_of_one(client):
    def cost():
        with CaptureQueriesContext(connection) as queries:
            client.get("/scenarios/strip/")
            client.get("/scenarios/", {"q": "a"})
        assert not any('"lore"' in query["sql"] for query in queries)
        return len(queries)

    me = ferry().owner
    cost()
    few = cost()
    Scenario.objects.bulk_create(Scenario(owner=me, title=f"a{n}", tags=["t"]) for n in range(1000))

    assert cost() == few
    page = client.get("/scenarios/", {"tag": "t"})
    assert len(select(page, ".scenarios li")) == 24
    assert select(page, "[rel=next]")[0].attributes["href"] == "?tag=t&page=2"


def test_an_empty_library_leads_with_the_shipped_ones_and_a_stocked_one_with_your_own(client):
    ferry(title="Mine")
    strip = titles(client, "/scenarios/strip/")
    assert (strip[0], strip[6:]) == ("The River Gives Notice", ["Mine"])
    new_story("A door.")
    assert titles(client, "/scenarios/strip/") == ["Mine", *strip[:5]]


def test_the_start_page_shows_fill_ins_as_text(client):
    scenario = ferry(openings=["*${<b>Who</b> = <i>Ada</i>}* waits. \ue000${Why}"], lore=[])
    page = client.get(scenario.get_absolute_url())
    assert texts(page, "em mark") == ["<i>Ada</i>"] and texts(page, "mark")[1:] == ["Why"]
    required = [node.attributes["name"] for node in select(page, ".questions [required]")]
    assert required == ["answer1"]
