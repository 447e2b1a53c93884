import pytest

from tests.factories import Player

pytest.register_assert_rewrite("tests.stories.agreement")


@pytest.fixture
def player(db):
    """Has written the opening "Dawn."."""
    return Player(opening="Dawn.")
