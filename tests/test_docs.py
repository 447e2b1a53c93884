"""The manual's links lead somewhere, and its commands exist."""

import re
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser as Html

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"(?:^|\$ |run |bin/|=\S+ )storyteller(?! →)((?: +[^\s#]+)*)", re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def rendered(page):
    return Html(MarkdownIt("js-default").render(page.read_text("utf-8")))


def links(page):
    found = rendered(page).css("a, img")
    addresses = (each.attributes.get("href") or each.attributes["src"] for each in found)
    return [address for address in addresses if "://" not in address]


def anchors(page):
    headings = rendered(page).css("h1, h2, h3, h4")
    return {re.sub(r"[^\w -]", "", each.text().lower()).replace(" ", "-") for each in headings}


def broken_links(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in links(page) if not resolves(link)]


def unknown_commands(page):
    shown = (line for code in rendered(page).css("code") for line in COMMAND.findall(code.text()))
    return [line.strip() for line in shown if not exists(line.split())]


def exists(words):
    name, *words = words if words and not words[0].startswith("-") else ["serve", *words]
    if get_commands().get(name) != "storyteller":
        return False
    parser = load_command_class("storyteller", name).create_parser("storyteller", name)
    if parser._subparsers and words:
        parser = parser._subparsers._group_actions[0].choices.get(words[0])
    options = {word for each in words if (word := each.strip("[]")).startswith("-")}
    return parser is not None and options <= parser._option_string_actions.keys()


@each_page
def test_every_link_resolves(page):
    assert broken_links(page) == []


@each_page
def test_every_command_and_option_exists(page):
    assert unknown_commands(page) == []


def test_the_readme_lists_every_page():
    assert {ROOT / link for link in links(README)} >= set(PAGES) - {README}


def test_a_wrong_link_or_command_is_found(tmp_path):
    wrong = ["--wifi", "mend", "doctor [--mend]", "member evict NAME"]
    commands = " ".join(f"`storyteller {each}`" for each in [*wrong, "member add NAME", "--lan"])
    page = tmp_path / "page.md"
    page.write_text(f"# A page\n\n[a](#a-page) [b](#gone) [c](gone.md) {commands}")

    assert broken_links(page) == ["#gone", "gone.md"]
    assert unknown_commands(page) == wrong
