from functools import lru_cache

from django import template
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from stories import languages

register = template.Library()

# Paragraphs, line breaks and emphasis. Everything else, markup included, stays text.
_markdown = MarkdownIt("zero", {"breaks": True}).enable(["emphasis", "newline"])


def render(text: str) -> SafeString:
    return SafeString(_markdown.render(text))


@register.filter
@lru_cache(maxsize=512)
def prose(text: str) -> SafeString:
    return render(text)


@register.simple_tag
def language(chosen: str, *texts: str) -> str:
    """For a `lang` attribute, where empty means unknown."""
    return languages.of(chosen, *texts)
