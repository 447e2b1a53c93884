from collections.abc import Sequence

from django.utils.safestring import SafeString

from stories.models import Passage


def under(passages: Sequence[Passage]) -> dict[int, SafeString]:
    """The change chips of each passage that has any, by its id."""
    return {}
