from django import template
from django.utils.html import format_html

from stories.models import Scenario, Story
from stories.pictures import files

register = template.Library()


@register.simple_tag
def picture(
    holder: Story | Scenario | int, digest: str, alt: str = "", sizes: str = "100vw", css: str = ""
) -> str:
    """A lazy `<img>`, or nothing if there is no such file. It makes no query.

    `{% picture story story.cover sizes="12rem" css="cover" %}`. A number is a story's id.
    """
    if not digest or not (size := files.size(digest)):
        return ""
    under = f"/stories/{holder}/" if isinstance(holder, int) else holder.get_absolute_url()
    whole = f"{under}{digest}.webp"
    choices = [f"{whole}?w={width} {width}w" for width in files.WIDTHS if width < size[0]]
    return format_html(
        '<img{} src="{}" srcset="{}" sizes="{}" width="{}" height="{}" alt="{}" loading="lazy" '
        'decoding="async">',
        format_html(' class="{}"', css) if css else "",
        whole,
        ", ".join([*choices, f"{whole} {size[0]}w"]),
        sizes,
        *size,
        alt,
    )
