"""Markup and template syntax in every field, form, file and reply stay text wherever they show."""

import io
import json
import re
from contextlib import suppress
from html import escape
from urllib.parse import urljoin
from xml.etree import ElementTree

import pytest
from django.apps import apps
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import models
from django.template import Context, Template
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser as Html

from bundles.exporting import FORMATS, export_story
from memory.direction.models import Suggestion
from memory.lore.models import Card
from memory.world import events, trackers
from stories.models import Head, Scenario, Story
from storyteller import background as server_loop
from storyteller.household.models import HouseholdNarrator, StoryNarrator
from storyteller.narration.packing import pack
from storyteller.options import PainterKind
from storyteller.painting.models import Commission, PictureServer
from tests.bundles.foreign import examples
from tests.bundles.foreign.test_bad_input import slots
from tests.bundles.helpers import full_story, sealed, unzipped
from tests.factories import Player, new_story
from tests.household.family import phone
from tests.mishaps.markup import MARKUP, UNSTORABLE, filled, harm_in
from tests.painting.conftest import easel  # noqa: F401
from tests.server import nobody_home
from tests.standin import Model
from tests.test_routes import STORY, WHO_MAY, address, home, undone  # noqa: F401

# ruff: noqa: F811

# Any text field that is not named here, and has no fixed choices, is filled with markup.
NOT_WORDS = {
    *("digest", "cover", "picture", "portrait", "language", "password", "HiddenScenario.name"),
    *("url", "embedding_url", "summary_url", "ca_file"),  # Nothing may be sent elsewhere.
    *("recall.Piece.terms", "narration.Piece.part", "Window.notes", "World.corrected"),  # Derived.
}
DJANGOS = ("admin", "contenttypes", "sessions", "auth.Permission", "auth.Group")
TRACKER = trackers.Tracker(
    "hp", MARKUP, description=MARKUP, bands=(trackers.Band(0, 10, MARKUP),), cues=(MARKUP,)
)
TRACKERS = trackers.encode([TRACKER, trackers.Tracker(MARKUP, MARKUP, "text", initial=MARKUP)])
EVENTS = events.encode(
    [
        *(kind(MARKUP) for kind in (events.Reached, events.Met, events.Gained)),
        *(kind(MARKUP) for kind in (events.Established, events.Opened)),
        *(kind(MARKUP, MARKUP) for kind in (events.Condition, events.Relation, events.Set)),
    ]
)
STRUCTURED = {
    **{name: [MARKUP] for name in ("keys", "secondary_keys", "directions", "tags")},
    **dict.fromkeys(["events", "suggestions", "claims"], EVENTS),
    "definitions": TRACKERS,
    "trackers": json.loads(TRACKERS),
    "openings": [MARKUP, f"{MARKUP} ${{{MARKUP[:50]}}} ${{Name: {MARKUP[:50]}}}"],
    "cast": [{"name": MARKUP, "appearance": MARKUP}],
    "lore": [{"title": MARKUP, "text": MARKUP, "keys": [MARKUP], "notes": MARKUP}],
}


def text_fields():
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            label = f"{model._meta.label}.{field.name}"
            is_text = isinstance(field, models.CharField | models.TextField | models.JSONField)
            is_exempt = any(label.endswith(f".{name}") or label == name for name in NOT_WORDS)
            if is_text and not (field.choices or is_exempt or label.startswith(DJANGOS)):
                yield model, field


@pytest.fixture
def marked(home, narrator, standin, background):
    """The household of the routes' test, with a row in every table and markup in every field."""
    story = home.story
    PictureServer.objects.create(kind=PainterKind.COMFYUI, url=nobody_home(), version=1)
    Commission.objects.create(passage_id=home.ids["passage_id"])
    StoryNarrator.objects.update(context=16_384)
    phone().post("/sign-in/", {"name": "Nobody", "password": "wrong guess"})
    story.characters.create(member=home.people["player"], name="Sam")
    player = Player(Story.objects.get(pk=story.pk))
    player.redo()
    player.carry_on()
    player.fail()
    here = player.now.head.passage
    story.summaries.create(
        anchor=here, depth=here.depth, turn=here.turn, first_depth=1, first_turn=1
    )
    Suggestion.objects.create(story=story, anchor=here, depth=here.depth, asked=True, directions=[])
    apps.get_model("narration.Calibration").objects.create(
        story=story, per_letter=0.3, per_other_byte=1
    )
    apps.get_model("narration.PromptRecord").objects.create(
        passage_id=home.ids["passage_id"],
        references=pack({"parts": [], "tail": None, "left_out": [[MARKUP, MARKUP, None, None]]}),
        **{"cached_is_estimate": True, "context": 4096, "per_letter": 0.3, "per_other_byte": 1},
    )
    for model, field in text_fields():
        assert model.objects.exists(), f"Give this fixture a {model._meta.label}."
        is_json = isinstance(field, models.JSONField)
        assert field.name in STRUCTURED or not is_json, f"Add {field} to STRUCTURED."
        for pk in model.objects.values_list("pk", flat=True):
            value = STRUCTURED.get(field.name) or f"{pk} {MARKUP}"[: field.max_length]
            model.objects.filter(pk=pk).update(**{field.name: value})
    HouseholdNarrator.objects.update(api_key=MARKUP[:90])  # One that can be sent.
    standin.models[HouseholdNarrator.objects.get().model] = Model()
    standin.find = lambda name: Model()
    Story.objects.update(owner=(owner := home.people["householder"]))
    Scenario.objects.update(owner=owner)
    home.client = phone(owner)
    return home


def assert_text(response):
    response.body = response.getvalue()  # An export is a stream, and can be read once.
    said = response.body.decode(errors="replace")
    assert response.status_code < 500, response.request["PATH_INFO"]
    assert not any("\n" in value or "\x1b" in value for value in response.headers.values())
    if response.get("Content-Type", "").startswith(("text/html", "image/svg")):
        assert not harm_in(said), response.request["PATH_INFO"]
    return said


def exports_are_text(client, story):
    """Returns the bundle."""
    files = {}
    for name in FORMATS:
        assert_text(answer := client.get(f"{story.get_absolute_url()}export/", {"format": name}))
        files[name] = answer.body
    for name, part in unzipped(files["epub"]).items():
        if name.endswith((".xhtml", ".opf", ".xml")):
            assert "pwn" not in str([(e.tag, *e.attrib) for e in ElementTree.XML(part).iter()])
    assert not harm_in(MarkdownIt("commonmark").render(files["markdown"].decode()))
    assert b"<script>pwn" in files["text"]
    assert all(map(json.loads, files["sillytavern"].splitlines()))
    return files["bundle"]


def test_the_check_notices_markup_that_was_not_escaped():
    for page in ("<p>{}</p>", '<p title="{}">', "<textarea>{}</textarea>"):
        assert harm_in(page.format(MARKUP)) and not harm_in(page.format(escape(MARKUP)))
    assert harm_in(f'<p title="{escape(MARKUP, quote=False)}">')
    assert harm_in(Template("{{ 7 }}}}{{ 42048|add:1 }}").render(Context()))


def test_every_field_is_text_on_every_page_and_in_every_export(marked):
    paths = [address(route, marked.ids) for route in WHO_MAY]
    for model in admin.site._registry:
        listed = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        paths += [listed, *(f"{listed}{row.pk}/change/" for row in model.objects.reverse()[:3])]
    showing, opened, reader = set(), [], phone(marked.people["reader"])
    for path in paths:
        if "&lt;pwn" in assert_text(answer := marked.client.get(path)):
            showing.add(path)
        if answer.status_code == 200 and not path.endswith("/change/"):
            opened.append(path)
            assert_text(reader.get(path))
    for path in opened:
        for words in ("pwn", MARKUP + "\0"):
            asked = dict.fromkeys(["q", "name", "key", "tag", "next", "everywhere"], words)
            if "&lt;pwn" in assert_text(marked.client.get(path.partition("?")[0], asked)):
                showing.add(path)

    wanted = ". map/ read/ search/results/ pictures/ art/ world/ lore/ summaries/ storylines/"
    wanted += " recall/list/ direction/ save-points/ documents/list/ prompt/ setup/"
    assert {address(STORY + each.strip("."), marked.ids) for each in wanted.split()} <= showing
    assert "Recent story" in marked.client.get(address(STORY + "prompt/", marked.ids)).text
    bundle = SimpleUploadedFile("a.zip", exports_are_text(marked.client, marked.story))
    assert "New story" in assert_text(marked.client.post("/import/", {"files": bundle}))


def test_every_form_takes_markup_or_refuses_it(marked, monkeypatch):
    monkeypatch.setattr(server_loop, "soon", lambda *work: None)  # Each POST is taken back.
    paths = [address(route, marked.ids) for route in WHO_MAY if "sign-out" not in route]
    posted, version = 0, Head.objects.get(pk=marked.story.pk).version
    for page in paths:
        for form in Html(marked.client.get(page).getvalue()).css("form"):
            about = form.attributes
            command = form.css_first("[data-command]")
            target = about.get("hx-post") or about.get("action") or page
            target = f"{command.attributes['data-command']}/" if command else target
            base = re.match(r"/stories/\d+/|/scenarios/\d+/edit/|.*", page)[0]  # Of a fragment.
            fields = {name[5:]: value or "" for name, value in about.items() if name[:5] == "data-"}
            typed = []
            for control in form.css("input[name], textarea[name], select[name]"):
                name, kind = control.attributes["name"], control.attributes.get("type", "text")
                if control.tag == "select":
                    chosen = control.css_first("[selected]") or control.css_first("option")
                    fields[name] = chosen.attributes["value"] or "" if chosen else ""
                elif kind in ("text", "search") and not re.search("url|file|folder", name):
                    typed.append(name)
                elif kind not in ("file", "checkbox", "radio") or "checked" in control.attributes:
                    fields[name] = control.attributes.get("value") or ""
            is_posted = command or "hx-post" in about or about.get("method") == "post"
            if (
                typed
                and is_posted
                and not page.startswith(("/settings/", "/welcome/", "/scenarios/draft/"))
            ):
                for words in (MARKUP[:100], MARKUP[:99] + "\0"):
                    with undone("POST") as writes:
                        given = {"version": version} | fields | dict.fromkeys(typed, words)
                        answer = marked.client.post(urljoin(base, target), given)
                        assert_text(answer)
                        assert_text(marked.client.get(answer.get("Location", page)))
                    posted += bool(writes)
    assert posted > 15


def test_the_terminal_is_not_steered(marked, tmp_path):
    Story.objects.update(cover="0" * 64)  # So that the doctor names it.
    (odd := tmp_path / "\x1b[2J.txt").write_text(MARKUP)
    for command in ("doctor",), ("member", "list"), ("narrator",), ("import", odd, f"{odd}x"):
        said = io.StringIO()
        with suppress(CommandError):
            call_command(*command, stdout=said, stderr=said)
        assert "[2J" in said.getvalue() or "pwn" in said.getvalue(), command
        assert not re.search("[\x1b\u202e\r]", said.getvalue()), command


@pytest.mark.parametrize("extra", ["", "\0", "\ud83d"])
def test_every_string_of_an_imported_file_is_text(client, narrator, background, extra):
    files = {f"{MARKUP[:40]}.md": f"# {MARKUP}\n\n{MARKUP}{extra}".encode(errors="replace")}

    def with_markup(value):
        for holder, key in list(slots(value)):
            # A lone word in lower case is more likely to be the format's than the author's.
            if isinstance(holder[key], str) and re.search("^[A-Z]| ", holder[key]):
                holder[key] = f"{MARKUP[:90]}{extra}"
        return json.dumps(value).encode()

    files |= {f"{each.__name__}<pwn>": with_markup(each()) for each in examples.JSON_EXAMPLES}
    files["chat"] = b"\n".join(map(with_markup, examples.chat()))
    ours = unzipped(export_story(full_story(), "bundle").data)
    files["ours"] = sealed({"story.json": with_markup(json.loads(ours["story.json"]))})

    uploads = [SimpleUploadedFile(name.replace("/", ""), data) for name, data in files.items()]
    assert "&lt;pwn" in assert_text(client.post("/import/", {"files": uploads}))

    assert extra or (Story.objects.count() > 3 and Scenario.objects.count() > 3)
    assert extra or Card.objects.filter(logic="none", priority=3).count() == 2  # Ours came in.
    for story in Story.objects.all():
        for path in (
            "",
            "read/",
            "world/",
            "prompt/",
            "search/results/?q=pwn",
            "export/?format=epub",
        ):
            assert_text(client.get(story.get_absolute_url() + path))
    for scenario in Scenario.objects.all():
        assert_text(client.get(scenario.get_absolute_url()))


def test_a_models_words_are_text_in_every_message_of_the_socket(open_story, standin, easel):
    standin.answer = lambda body: filled(body["format"], f"A lamp {MARKUP}{UNSTORABLE}")
    device, heard = open_story(new_story("The lamp is lit.")), []
    device.hear = lambda hear=device.hear: heard.append(hear()) or heard[-1]
    standin.say(MARKUP + UNSTORABLE, drip=0.01)
    standin.say(MARKUP, end="error", error=MARKUP + UNSTORABLE)

    device.play(MARKUP)
    device.do("continue")
    device.landed()
    device.do("drop")
    device.post(f"passages/{device.passage('The lamp is lit.')}/paint", prompt=MARKUP, alt=MARKUP)
    device.hear_until("<story-pictures")
    device.post("direction/suggest")
    assert device.rested() != "failing"

    prompt = f"passages/{device.story.passages.latest('pk').pk}/prompt/"
    pages = [device.http.get(path).text for path in ("", "direction/", "world/", prompt)]
    assert not harm_in("".join([*heard, *pages, device.post("ideas").text]))
    assert "<script>pwn()</script>" in device.transcript[-1]
    assert any("story-words" in each and "&lt;pwn" in each for each in heard)
