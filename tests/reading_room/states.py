"""Every page, panel and dialog, and how a player gets to it. Both walks follow this list."""

from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from stories.models import Head, Scenario
from storyteller.household import members
from storyteller.painting.models import PictureServer
from tests.bundles.helpers import full_story
from tests.factories import Player, build_story, new_story
from tests.household.family import householder, member
from tests.prose import moves, replies
from tests.server import nobody_home


class State(NamedTuple):
    name: str
    address: str
    steps: tuple  # A selector to click, or a selector and the words to type there.
    who: str


def state(name, address, *steps, who="owner"):
    return State(name, address, steps, who)


def play(name, *steps):
    return state(name, "{story}", *steps)


def tab(name, which, *steps):
    path = [f"[data-tab={each}]" for each in which.split("/")]
    return play(name, "#panel-toggle", *path, *steps)


def dialog(address):
    return f'[data-dialog*="{address}"]'


def gets(address):
    return f'button[hx-get*="{address}"]'


SETTINGS = "[popovertarget=appearance]"
TOOLS = "#passages .i-more"
# Before there is a story, a narrator or a password.
FIRST_RUN = [
    state("welcome", "/welcome/"),
    state("set-up", "/set-up/"),
    state("empty-bin", "/bin/"),
]
STATES = [
    state("library", "/"),
    state("library-empty", "/", who="newcomer"),
    state("library-search", "/search/?q=lamp"),
    state("bin", "/bin/"),
    state("bin-emptying", "/bin/empty/"),
    state("import", "/import/"),
    state("export", "{story}export/"),
    state("share", "{story}share/"),
    state("people", "/people/"),
    state("password", "/people/password/"),
    state("removal", "/people/{guest}/remove/"),
    state("settings", "/settings/"),
    state("sign-in", "/sign-in/", who="stranger"),
    state("join", "/join/{secret}/", who="stranger"),
    state("not-found", "/nowhere/"),
    state("forbidden", "/settings/", who="newcomer"),
    state("scenarios", "/scenarios/"),
    state("scenario-included", "/scenarios/included/ice/"),
    state("scenario", "{scenario}"),
    state("scenario-share", "{scenario}share/"),
    state("scenario-new", "/scenarios/new/"),
    state("scenario-editor", "{scenario}edit/"),
    state("scenario-lore", "{scenario}edit/", gets("lore/new/"), gets("tracker/")),
    state("scenario-card", "{scenario}edit/", "li " + gets("lore/")),
    state("scenario-delete", "{scenario}delete/"),
    state("scenario-draft", "/scenarios/draft/"),
    state("book", "{long}read/"),
    state("play", "{long}"),
    state("play-blank", "{blank}"),
    state("play-recap", "{old}"),
    state("play-failed", "{failed}"),
    state("play-reader", "{story}", who="reader"),
    state("play-ideas", "{long}", "[data-ideas=ask]"),
    state("play-direction", "{long}", "#direction .suggest"),
    state("play-earlier", "{long}", ".earlier"),
    *(state(f"play-{code}", f"{{{code}}}") for code in ("ar", "he", "ja", "zh")),
    play("play-shared"),
    play("appearance", SETTINGS),
    play("shortcuts", SETTINGS, "[data-shows-keys]"),
    play("character", "#character"),
    play("own-portrait", "#character", dialog("cast/mine/")),
    play("tools", TOOLS),
    play("edit", dialog("/edit/")),
    play("save-point", TOOLS, dialog("/save/")),
    play("turn-pictures", TOOLS, dialog("/pictures/")),
    play("turn-paint", TOOLS, dialog("/pictures/"), dialog("/paint/")),
    play("picture", '#passages [data-dialog^="pictures/"]'),
    play("past-prompt", TOOLS, "[data-panel]"),
    play("search", "#search-toggle", ("#search [name=q]", "lamp")),
    play("look", "#search-toggle", ("#search [name=q]", "lamp"), "#panel " + dialog("passages/")),
    play("map", "[data-map]"),
    play("map-list", "[data-map]", "#map-as-list"),
    play("map-line", "[data-map]", '#map [data-look^="map/line"]'),
    play("map-compare", "[data-map]", '#map [data-look^="map/storylines"]', "#map-compare"),
    play("map-save-point", "[data-map]", '#map [data-look^="map/save-points"]'),
    tab("storylines", "saved"),
    tab("storyline-rename", "saved", '[data-dialog^="storylines/"][data-dialog$="rename/"]'),
    tab("storyline-discard", "saved", dialog("discard/")),
    tab("save-point-rename", "saved", dialog("save-points/")),
    tab("world", "world"),
    tab("world-entry", "world", dialog("world/entry/")),
    tab("world-value", "world", dialog("world/value/")),
    tab("trackers", "world", gets("world/trackers/")),
    tab("tracker", "world", gets("world/trackers/"), gets("world/tracker/?")),
    tab("memory", "memory"),
    tab("memory-edit", "memory", "#panel li " + gets("recall/")),
    tab("memory-add", "memory", gets("recall/add/")),
    tab("summary-edit", "memory", "#summaries li " + gets("summaries/")),
    tab("lore", "memory/lore"),
    tab("lore-new", "memory/lore", gets("lore/new/")),
    tab("lore-card", "memory/lore", "#panel li " + gets("lore/")),
    tab("documents", "memory/documents"),
    tab("pictures", "pictures"),
    tab("cast-new", "pictures", dialog("cast/new/")),
    tab("cast-member", "pictures", "#panel li " + dialog("cast/")),
    tab("cast-paint", "pictures", "#panel li " + dialog("cast/"), "#dialog [name=paint]"),
    tab("cover", "pictures", dialog("cover/")),
    tab("story-set-up", "setup"),
    tab("narrator", "setup/narrator"),
    tab("prompt", "setup/prompt"),
]

STORY, SCENARIO = "stories/<story_id>/", "scenarios/<scenario_id>/"
EXCUSED = {
    "It is not HTML": [
        "favicon.ico",
        "health/",
        "import/progress/",
        "scenarios/included/<shipped>/export/",
        SCENARIO + "<digest>.webp",
        SCENARIO + "export/",
    ],
    "It is shown only while a model is downloaded": ["settings/download/"],
    "It is a part of a listed state, fetched again or in greater number": [
        SCENARIO + "edit/lore/list/",
        *(f"{STORY}{panel}/list/" for panel in ("documents", "lore", "recall")),
        *(STORY + part for part in ("chores/", "recall/close/", "save-points/", "storylines/")),
    ],
}

TALES = {
    "ar": (
        "تقف عند سفح المنارة، والباب *مفتوح*. على الدرج زجاجة خضراء فيها رسالة من Marta.",
        "ألتقط الزجاجة.",
        "من هناك؟",
        "الزجاج دافئ. تصرخ صاحبة القارب أن تعيدها إلى البحر، وينطفئ المصباح فوقك!",
    ),
    "he": (
        "אתה עומד למרגלות המגדלור, והדלת *פתוחה*. על המדרגות בקבוק ירוק ובו מכתב מאת Marta.",
        "אני מרים את הבקבוק.",
        "מי שם?",
        "הזכוכית חמה. בעלת הסירה צועקת שתשליך אותו לים, והמנורה מעליך כבית!",
    ),
    "ja": (
        "あなたは灯台の下に立っている。扉は*開いている*。濡れた石段に、手紙の入った緑の瓶がある。",
        "瓶を拾う。",
        "誰かいるの？",
        "ガラスは温かい。「海に返しなさい」と渡し守が叫び、頭上で灯が消えた。",
    ),
    "zh": (
        "你站在灯塔下，门*开着*。湿漉漉的台阶上有一只绿色的瓶子，里面装着一封信。",
        "我捡起瓶子。",
        "谁在那里？",
        "玻璃是温的。“把它扔回海里！”摆渡人喊道，你头顶的灯灭了。",
    ),
}


def furnish():
    """A household with something on every page. Returns its people, and what addresses name."""
    people = {"owner": householder(), "reader": member("Gran"), "newcomer": member("Kit")}
    guest = member("Sam")
    story = full_story()
    story.shares.create(member=people["reader"])
    story.shares.create(member=guest, may_play=True)
    span = {"first_depth": 1, "first_turn": 1, "depth": 1, "turn": 1}
    story.summaries.create(anchor=story.passages.get(depth=1), text="A lamp was lit.", **span)
    failed = Player()
    failed.send("I climb.")
    failed.fail(text="The stairs creak")
    stories = {
        "story": story,
        "long": build_story(20, prose=replies(), inputs=moves(), forks=2, takes=2, title="Pequod"),
        "old": build_story(12, prose=replies(1), inputs=moves(1), title="Nantucket"),
        "blank": new_story(),
        "failed": failed.story,
        "scenario": Scenario.objects.create(
            owner=people["owner"],
            title="Saltmarsh",
            openings=["You, ${Hero}, wake."],
            lore=[{"title": "Reeds", "text": "They whisper.", "keys": ["reed"]}],
        ),
    }
    for code, (opening, move, speech, reply) in TALES.items():
        player = Player(new_story(opening, title=move))
        player.send(move, reply=reply)
        player.send(speech, reply=opening, kind="say")
        stories[code] = player.story
    Head.objects.filter(story=stories["old"]).update(played_at=timezone.now() - timedelta(days=30))
    new_story("Gone.", title="Binned", binned_at=timezone.now())
    PictureServer.objects.create(kind="automatic1111", url=nobody_home(), size=512, version=1)
    names = {name: each.get_absolute_url() for name, each in stories.items()}
    return people, names | {"guest": guest.pk, "secret": members.invite()}
