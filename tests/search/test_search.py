import random
import unicodedata

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser as Html

from bundles.loading import load_story
from bundles.storing import store_story
from stories import limits
from stories.erasing import erase
from stories.models import Story
from storyteller.search import checking, finding, index, query
from tests.factories import Player, build_story, new_story
from tests.household.family import QUICK_HASHER, householder, member, phone

pytestmark = pytest.mark.django_db


def search(client, story, words, **choices):
    response = client.get(f"/stories/{story.pk}/search/results/", {"q": words, **choices})
    assert response.status_code == 200
    return Html(response.text)


def texts(page, selector=".hit .prose"):
    return [node.text() for node in page.css(selector)]


def tagged(page):
    return {hit.css_first(".prose").text(): texts(hit, ".tag") for hit in page.css(".hit")}


@pytest.mark.parametrize(
    ("text", "typed", "marked"),
    [
        ("The LANTERNS swing.", "lantern", ["LANTERNS"]),
        ("An ox, and oxen.", "ox", ["ox"]),
        ("I see ice.", "i", ["I"]),
        ("There is the door.", "the", ["the"]),
        ("Salt, then rope.", "rope salt", ["Salt", "rope"]),
        ("Un café à Noël.", "cafe NOEL", ["café", "Noël"]),
        ("A plain cafe.", "café", ["cafe"]),
        (unicodedata.normalize("NFD", "Tiếng Việt đẹp"), "viet dep", ["Việt", "đẹp"]),
        ("Die Straße… nach Łódź", "strasse lodz", ["Straße", "Łódź"]),
        ("İSTANBUL’da ışık", "istanbul ISIK", ["İSTANBUL", "ışık"]),
        ("Ο ΟΔΥΣΣΕΥΣ ήρθε", "οδυσσεύς", ["ΟΔΥΣΣΕΥΣ"]),
        ("Ёлка у до́ма", "елка дом", ["Ёлка", "до́ма"]),
        ("“I don’t know.”", "don't", ["don’t"]),
        ("I don't know.", "don’t", ["don't"]),
        ("A white whale, a white sail.", '"white whale"', ["white whale"]),
        ("A white,\n*whale*.", "“white whale”", ["white,\nwhale"]),
        ("A white whale.", '"white whale', ["white whale"]),
        ("他看见一条龙飞过北京。", "龙", ["龙"]),
        ("他看见一条龙飞过北京。", "北京 看见", ["看见", "北京"]),
        ("他看见一条龙飞过北京。", "一条龙飞", ["一条龙飞"]),
        ("他叫Alice去了3楼", "alice 3楼", ["Alice", "3楼"]),
        ("猫がドアを開けた。", "ﾄﾞｱ", ["ドア"]),
        ("ＡＢＣの猫", "abc 「猫」", ["ＡＢＣ", "猫"]),
        ("학교에서 만났다", "학교", ["학교"]),
        ("ฉันดื่มน้ำที่บ้าน", "น้ำ", ["น้ำ"]),
        ("वह किताब पढ़ता है", "किताब", ["किताब"]),
        ("قَرَأَ أَحْمَدُ الكِتَابَ", "احمد كتاب", ["أَحْمَدُ", "الكِتَابَ"]),
        ("هذا كتـــاب", "كِتَاب", ["كتـــاب"]),
        ("שָׁלוֹם לַמֶּלֶךְ", "שלום מלך", ["שָׁלוֹם", "לַמֶּלֶךְ"]),
        ("A gift🗝️for you", "🗝", ["🗝️"]),
        (
            "Near or not, and col one.",
            "NEAR( OR NOT) AND col:one* ^",
            ["Near", "or", "not", "and", "col one"],
        ),
    ],
)
def test_words_are_found_and_marked_in_any_script(client, text, typed, marked):
    page = search(client, new_story(text), typed)

    assert texts(page, "mark") == [unicodedata.normalize("NFC", each) for each in marked]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("A white sail, a grey whale.", '"white whale"'),
        ("White whales.", '"white whale"'),
        ("A plantern.", "lantern"),
        ("Salt.", "salt rope"),
        ("Salt.", "salt OR rope"),
        ("Salt.", "s.lt"),
        ("Salt.", '.* % _ \\ \0 ( ""'),
        ("京北", "北京"),
        ("向北。京城", "北京"),
        ("北京，京都", "北京都"),
        ("かき", "かぎ"),
        ("мой", "мои"),
        ("कम", "काम"),
    ],
)
def test_what_is_not_there_is_not_found(client, text, typed):
    story = new_story(text)

    assert "Nothing was found" in search(client, story, typed).text()
    assert search(client, story, text).css(".hit")


def test_any_text_finds_itself(client):
    chance = random.Random(1)
    blocks = [(1, 0x250), (0x300, 0x700), (0x900, 0x1200), (0x2000, 0x3400), (0xFB00, 0x10000)]
    for _ in range(150):
        odd = "".join(chr(chance.randrange(*chance.choice(blocks))) for _ in range(12))
        text = odd.translate(dict.fromkeys(map(ord, '"“”„«»「」『』'))) + " x"
        assert search(client, new_story(text), f'"{text}"').css("mark"), ascii(text)
    assert checking.is_sound()


def test_a_search_that_is_too_long_is_refused(client):
    story, typed = new_story("a"), "a " * query.LONGEST

    assert "at most 300" in search(client, story, typed).text()
    assert "at most 300" in client.get("/search/", {"q": typed}).text


def test_markup_stays_text(client):
    story = new_story("<img src=x> \ufdd0amp & lt", title="<img src=y>")
    typed = {"q": '<img "amp'}

    for path in ("/search/", "search/", f"passages/{story.head.passage_id}/"):
        page = Html(
            client.get(path if path[0] == "/" else f"/stories/{story.pk}/{path}", typed).text
        )
        assert not page.css("img") and texts(page, "mark") == ["img", "amp"]


def test_a_word_deep_in_a_novel_gets_a_short_snippet_and_excerpt(client):
    filler = "Wörds go by. " * (limits.PASSAGE // 30)
    story = new_story(f"{filler}Here lies the key. {filler}")

    (snippet,) = texts(search(client, story, "key"))
    look = client.get(f"/stories/{story.pk}/passages/{story.head.passage_id}/?q=key").text

    assert "Here lies the key." in snippet and len(snippet) < 220
    assert texts(Html(look), "mark") == ["key"] and len(look) < 6000


@pytest.fixture
def forked():
    player = Player(opening="A gull cries.")
    player.send("North.", reply="A gull in the north.")
    player.undo()
    player.send("South.", reply="A gull, first told.")
    player.retry(reply="A gull, told again.")
    player.send("On.", reply="A gull to come.")
    player.undo()
    return player


ON_THE_LINE = {"A gull, told again.": [], "A gull cries.": []}


def test_other_storylines_are_searched_on_request_and_marked(client, forked):
    assert tagged(search(client, forked.story, "gull")) == ON_THE_LINE
    assert "Other storylines too" in search(client, forked.story, "north").text()
    assert tagged(Html(client.get("/search/?q=gull").text)) == ON_THE_LINE

    assert tagged(search(client, forked.story, "gull", everywhere="on")) == ON_THE_LINE | {
        "A gull in the north.": ["Kept storyline"],
        "A gull, first told.": ["Another take"],
        "A gull to come.": ["Undone"],
    }


def test_looking_at_a_result_leaves_the_head_and_going_there_moves_it(client, forked, background):
    target, before = forked.passage("A gull in the north.").pk, forked.transcript

    look = Html(client.get(f"/stories/{forked.story.pk}/passages/{target}/?q=gull").text)

    assert [text.strip() for text in texts(look, ".prose")] == ["North.", "A gull in the north."]
    assert forked.transcript == before
    form = look.css_first("form").attributes
    fields = {"version": form["data-version"], "target": form["data-target"]}
    client.post(f"/stories/{forked.story.pk}/go/", fields)
    assert forked.transcript[-1] == "A gull in the north."


def test_a_reader_finds_and_sees_only_the_line_as_far_as_the_head(settings, forked):
    settings.PASSWORD_HASHERS = QUICK_HASHER
    householder()
    guest, story = member("guest"), forked.story
    client = phone(guest)
    assert not Html(client.get("/search/?q=gull").text).css(".hit")
    story.shares.create(member=guest)

    def look(text):
        return client.get(f"/stories/{story.pk}/passages/{forked.passage(text).pk}/")

    assert tagged(search(client, story, "gull", everywhere="on")) == ON_THE_LINE
    assert tagged(Html(client.get("/search/?q=gull&everywhere=on").text)) == ON_THE_LINE
    assert "Nothing was found" in search(client, story, "north").text()
    for hidden in ("A gull to come.", "A gull, first told.", "North."):
        assert look(hidden).status_code == 404
    shown = look("A gull, told again.").text
    assert "South." in shown and "On." not in shown and "Go here" not in shown

    story.shares.update(may_play=True)
    assert "Go here" in look("North.").text


def test_results_are_right_at_once_after_each_kind_of_change(client):
    player = Player()

    def found(word, story=player.story):
        assert checking.is_sound()
        return texts(search(client, story, word, everywhere="on"))

    assert found("otter") == []
    player.send("Look.", reply="An otter.")
    assert found("otter") == ["An otter."]
    player.correct("An otter.", "A stoat.")
    player.correct("A stoat.", "A heron.")
    assert (found("otter"), found("stoat"), found("heron")) == ([], [], ["A heron."])
    assert found("heron", store_story(load_story(player.story.pk), player.story.owner)) == [
        "A heron."
    ]
    player.undo()
    player.play("b")
    player.discard(player.kept[0])
    assert found("heron") == []


def test_a_binned_story_is_not_searched_and_a_deleted_one_leaves_the_index(client):
    new_story("An otter.")
    assert "An otter." in texts(Html(client.get("/search/?q=otter").text))

    Story.objects.update(binned_at=timezone.now())
    assert not Html(client.get("/search/?q=otter").text).css(".hit")
    assert index.all_matching("otter")

    erase(Story.objects.all())
    index.catch_up()
    assert not index.all_matching("otter") and checking.is_sound()


@pytest.mark.parametrize("order", ["newest", "oldest"])
def test_pages_give_every_result_once_and_in_order(client, order):
    story = build_story(50, forks=5)
    page, seen = search(client, story, "tale", order=order), []
    while more := page.css_first(".more button"):
        seen += texts(page)
        page = Html(client.get(story.get_absolute_url() + more.attributes["hx-get"]).text)

    told = [text for text in Player(story).transcript if "tale" in text]
    assert len(seen) == 2 * finding.PAGE
    assert seen + texts(page) == (told if order == "oldest" else told[::-1])


def test_the_library_is_searched_story_by_story_from_the_last_played(client):
    stories = [build_story(5, title=str(number)) for number in range(10)]
    new_story("Something else.")
    Player(stories[0]).play("a")

    first = Html(client.get("/search/?q=tale").text)
    second = Html(client.get("/search/" + first.css_first("[rel=next]").attributes["href"]).text)

    assert texts(first, ".found h2") + texts(second, ".found h2") == list("0987654321")
    assert len(first.css(".hit")) == finding.STORIES_A_PAGE * finding.HITS_A_STORY
    assert not second.css("[rel=next]")


@pytest.mark.parametrize(
    ("words", "is_there", "shape"),
    [
        ("tale", True, {"turns": 2000}),
        ("tale", True, {"turns": 30, "takes": 2000}),
        ('"on the"', False, {"turns": 2000}),
    ],
)
def test_a_large_story_costs_no_more_queries(client, words, is_there, shape):
    def queries(story):
        search(client, story, words)
        with CaptureQueriesContext(connection) as made:
            assert bool(search(client, story, words).css(".more")) == is_there
        return len(made)

    assert queries(build_story(30)) == queries(build_story(**shape))


def test_stories_without_the_words_cost_the_library_no_more_queries(client):
    def queries():
        client.get("/search/?q=otter")
        with CaptureQueriesContext(connection) as made:
            assert texts(Html(client.get("/search/?q=otter").text)) == ["An otter."]
        return len(made)

    new_story("An otter.")
    alone = queries()
    for _ in range(5):
        new_story("A stoat.")

    assert queries() == alone


@pytest.mark.parametrize(
    "damage",
    [
        "INSERT INTO search_words (search_words) VALUES ('delete-all')",
        "INSERT INTO search_words (rowid, terms) VALUES (5, 'stray')",
        "DROP TRIGGER passage_added",
        "DROP TABLE search_due",
    ],
)
def test_a_damaged_index_is_noticed_and_rebuilt(client, damage):
    story = new_story("An otter. " + "ö" * 40_000)
    index.catch_up()
    assert checking.is_sound()

    connection.cursor().execute(damage)

    assert not checking.is_sound()
    checking.rebuild()
    assert checking.is_sound() and search(client, story, "otter").css(".hit")
