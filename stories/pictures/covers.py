from django.db import transaction

from stories.models import Picture, Scenario, Story
from stories.pictures import files, holders, news


@transaction.atomic
def set_cover(holder: Story | Scenario, picture: bytes | None) -> None:
    """Give a saved story or scenario a picture from `clean`, or with None take it away."""
    column = "cover" if isinstance(holder, Story) else "picture"
    row = type(holder).objects.filter(pk=holder.pk)
    holders.release(*row.values_list(column, flat=True))
    digest = files.keep(picture) if picture else ""
    row.update(**{column: digest})
    setattr(holder, column, digest)
    if isinstance(holder, Story):
        news.tell(holder.pk)


def use(story: Story, picture: Picture) -> None:
    if data := files.read(picture.digest):
        set_cover(story, data)
