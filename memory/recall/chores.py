from memory.scene import Batch
from stories.models import Passage


def after_correction(passage: Passage) -> None:
    pass


def index(story_id: int) -> bool:
    """Do one short step of the work that needs no model. Returns whether there is more."""
    return False


def unembedded(story_id: int, space: str) -> Batch | None:
    """A few texts that have no vector in this space."""
    return None
