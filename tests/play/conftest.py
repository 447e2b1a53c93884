import pytest
from django.contrib.auth.models import User

from tests.factories import new_story


@pytest.fixture
def family(transactional_db):
    """Ada owns a story. Sam plays it with her, and Gran reads."""
    ada, sam, gran = (User.objects.create_user(name) for name in ("Ada", "Sam", "Gran"))
    story = new_story("The lamp is lit.", owner=ada, persona="A keeper.")
    story.shares.create(member=sam, may_play=True)
    story.shares.create(member=gran)
    return story, ada, sam, gran
