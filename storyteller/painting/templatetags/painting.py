from django import template

from storyteller.painting.models import picture_server

register = template.Library()


@register.simple_tag
def can_paint() -> bool:
    return picture_server() is not None
