"""The formats that a story can leave in."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from bundles import bundle, document
from bundles.loading import load_scenario, load_story
from stories.letters import printable
from stories.models import Scenario, Story


class Format(NamedTuple):
    label: StrOrPromise
    suffix: str
    media_type: str
    writer: str = ""  # Imported when it is needed. The bundle's, which takes no options, has none.


FORMATS = {
    "bundle": Format(_("Bundle: everything, to import"), ".storyteller.zip", "application/zip"),
    "epub": Format(_("E-book (EPUB)"), ".epub", "application/epub+zip", "books.epub"),
    "html": Format(_("Web page"), ".html", "text/html; charset=utf-8", "books.page"),
    "markdown": Format(_("Markdown"), ".md", "text/markdown; charset=utf-8", "books.markdown"),
    "text": Format(_("Plain text"), ".txt", "text/plain; charset=utf-8", "books.text"),
    "sillytavern": Format(
        _("SillyTavern chat"), ".jsonl", "application/jsonl", "foreign.sillytavern.write"
    ),
}


class Export(NamedTuple):
    name: str
    media_type: str
    pieces: Callable[[], Iterable[bytes]]

    @property
    def data(self) -> bytes:
        return b"".join(self.pieces())


def export_story(story: Story, format_name: str, *, inputs: bool = True) -> Export:
    """A bundle is always whole, whatever `inputs` says."""
    chosen, content = FORMATS[format_name], load_story(story.pk)
    if not chosen.writer:
        return _named(story.title, chosen, partial(bundle.pour, content))
    write: Callable[..., bytes] = import_string(f"bundles.{chosen.writer}")
    whole = write(content, inputs=inputs)
    return _named(story.title, chosen, lambda: [whole])


def export_scenario(scenario: Scenario) -> Export:
    return as_bundle(load_scenario(scenario))


def as_bundle(scenario: document.Scenario) -> Export:
    return _named(scenario.title, FORMATS["bundle"], partial(bundle.pour, scenario))


def _named(title: str, chosen: Format, pieces: Callable[[], Iterable[bytes]]) -> Export:
    """The name is safe in a header, and on any file system."""
    stem = " ".join(re.sub(r'[\\/:*?"<>|%]', " ", printable(title)).split())[:55].strip(". -")
    return Export((stem or "story") + chosen.suffix, chosen.media_type, pieces)
