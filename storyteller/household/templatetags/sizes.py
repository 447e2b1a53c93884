from django import template
from django.utils.formats import number_format
from django.utils.translation import gettext as _

register = template.Library()


@register.filter
def download_size(size: int) -> str:
    """In the decimal units that model hubs use, which Django's filter does not."""
    if size >= 999_500_000:
        return _("%s GB") % number_format(round(size / 1e9, 1), 1)
    return _("%s MB") % round(size / 1e6)
