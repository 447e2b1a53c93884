from django import template
from django.utils.html import format_html

from stories.models import Scenario, Story
from stories.pictures import cleaning, files
from stories.pictures.fields import ACCEPT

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


@register.simple_tag
def face(story_id: int, digest: str | None) -> str:
    """A small round portrait, to go beside a name."""
    if not digest or not files.size(digest):
        return ""
    return format_html(
        '<img class="face" src="/stories/{}/{}.webp?w={}" alt="" width="32" height="32" '
        'loading="lazy">',
        story_id,
        digest,
        files.WIDTHS[0],
    )


@register.inclusion_tag("pictures/_chooser.html")
def chooser(label: str = "", css: str = "", id: str = "picture-file") -> dict[str, object]:
    """A button that asks for a picture, and then submits its form."""
    limit = {"largest": str(cleaning.LARGEST), "too_large": cleaning.too_large()}
    return {"label": label, "css": css, "id": id, "accept": ACCEPT, **limit}
