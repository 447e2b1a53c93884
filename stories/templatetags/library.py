from datetime import datetime, timedelta
from typing import Protocol

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from stories.drawn_covers import drawn_cover
from stories.templatetags.pictures import picture

register = template.Library()


class Covered(Protocol):
    pk: int
    cover: str


@register.filter
def ago(moment: datetime) -> str:
    if timezone.now() - moment < timedelta(minutes=1):
        return _("just now")
    return _("%(time)s ago") % {"time": timesince(moment, depth=1)}


@register.simple_tag
def cover(story: Covered, width: str) -> str:
    """Its picture, or else one that is drawn for it."""
    art = picture(story.pk, story.cover, sizes=width) or drawn_cover(story.pk)
    return format_html('<span class="jacket">{}</span>', art)
