from django import template

from storyteller.household import lan

register = template.Library()
register.filter("qr_code", lan.code_as_picture)


@register.inclusion_tag("household/_lan.html")
def other_devices() -> dict[str, object]:
    return {"is_open": bool(lan.port), "addresses": lan.addresses()}
