"""The interface in a made-up language, from a real catalogue of all the messages in the source."""

import ast
import re
import shutil
from pathlib import Path

import polib
import pytest
from django.apps import apps
from django.conf import settings
from django.db import models
from django.utils.translation.template import templatize

from stories import languages
from tests.browser import Watch
from tests.reading_room.walking import CHECKS, Walk
from tests.server import Server

ROOT = Path(__file__).parents[2]
PACKAGES = ("storyteller", "stories", "memory", "bundles")
LANGUAGE = "ar"  # Right to left, and Django's own messages in it have no Latin letters either.
WIDE = {code: code + 0xFEE0 for code in (*range(65, 91), *range(97, 123))}
KEPT = re.compile(r"(%\(\w+\)[.\d]*\w|%[.\d]*[a-z%]|\{\w*\}|<[^>]+>|&\w+;)")
CALL = re.compile(r"""\b(?:\w*gettext|_)\((?:u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?:, )?)+""")
NAMES = re.compile(
    r"Storyteller|Ollama|MiniLM|Llama|Gemma|Qwen3|Instruct\b|Mistral NeMo|SillyTavern|"
    r"Markdown|HTML|EPUB|ComfyUI|Chrome|Linux|standin\S*|https?://\S+|\b[GMK]B\b"
)


def calls():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    for path in (ROOT / "templates").rglob("*.*html"):
        for call in CALL.findall(templatize(path.read_text(encoding="utf-8"))):
            yield ast.parse(f"{call})", mode="eval").body


def made_up(message):
    return "".join(p if i % 2 else p.translate(WIDE) for i, p in enumerate(KEPT.split(message)))


def catalogue():
    entries = {}
    for call in calls():
        name = ast.unparse(call.func) if isinstance(call, ast.Call) else ""
        if name == "_" or "gettext" in name:
            texts = [a.value for a in call.args if isinstance(getattr(a, "value", 0), str)]
            context = texts.pop(0) if "pgettext" in name else None
            if texts:
                entry = entries[context, *texts] = polib.POEntry(msgctxt=context, msgid=texts[0])
                if texts[1:]:
                    entry.msgid_plural = texts[1]
                    entry.msgstr_plural = dict(enumerate(map(made_up, texts)))
                else:
                    entry.msgstr = made_up(texts[0])
    book = polib.POFile()
    book.metadata = {
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": "nplurals=2; plural=(n != 1);",
    }
    book.extend(entries.values())
    return book


@pytest.fixture
def translated(transactional_db):
    folder = settings.HOME / "locale" / LANGUAGE / "LC_MESSAGES"
    folder.mkdir(parents=True)
    catalogue().save_as_mofile(str(folder / "django.mo"))
    with Server(settings.HOME, STORYTELLER_LANGUAGE=LANGUAGE) as server:
        yield server
    shutil.rmtree(settings.HOME / "locale")


def players_words():
    """All that is stored or comes with a scenario. It is content, and stays in its language."""
    stored = (
        str(value)
        for model in apps.get_models()
        if model._meta.app_label not in ("auth", "contenttypes") or model.__name__ == "User"
        for field in model._meta.fields
        if isinstance(field, models.TextField | models.JSONField | models.BinaryField)
        or (isinstance(field, models.CharField) and not field.choices)
        for value in model._default_manager.values_list(field.name, flat=True)
    )
    shipped = (
        path.read_text(encoding="utf-8") for path in ROOT.glob("storyteller/*/shipped/*.toml")
    )
    return " ".join(" ".join([*stored, *shipped, *dict(languages.choices()).values()]).split())


def test_no_page_has_untranslated_words(chromium, translated, standin):
    with Watch(chromium, translated.url) as watch:
        walk, seen = Walk(watch, translated.url, standin), {}
        for state in walk:
            root = "[document.documentElement.lang, document.dir]"
            assert walk.page.evaluate(root) == [LANGUAGE, "rtl"], state
            for text in walk.page.evaluate(f"() => {{ {CHECKS}; return checks.texts(); }}"):
                seen.setdefault(text, state)
    assert not walk.lost
    assert made_up("Send") in seen or walk.only
    content = players_words()
    untranslated = [
        f"{state}: {text[:150]}"
        for text, state in seen.items()
        for run in re.findall(r"[A-Za-z][A-Za-z ]+[A-Za-z]", NAMES.sub("·", text))
        if run not in content
    ]
    assert not untranslated, "\n".join(dict.fromkeys(untranslated))


def test_no_script_has_words_of_its_own():
    sentence = re.compile(r"""["`][A-Z][a-z]+ [a-z]+[^"`]*["`]""")
    assert sentence.search('notice.textContent = "It went wrong.";')
    for path in (ROOT / "static").rglob("*.js"):
        code = re.sub(r"(?m)(^|\s)//.*", "", path.read_text(encoding="utf-8"))
        assert not sentence.findall(code), path


def test_every_message_of_an_engine_is_translatable():
    def bare(node):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("_", "gettext_lazy"):
            return
        if isinstance(node, ast.Constant) and re.search(r"\w \w+ \w+[.:] ?", str(node.value)):
            yield node.value
        for child in ast.iter_child_nodes(node):
            if not (isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)):
                yield from bare(child)

    assert list(bare(ast.parse('raise EngineError(f"{name} is not running. Start it.")')))
    for path in (ROOT / "storyteller" / "engines").rglob("*.py"):
        found = set(bare(ast.parse(path.read_text(encoding="utf-8"))))
        assert found <= {"The vector has no direction."}, path  # Caught, and never shown.
