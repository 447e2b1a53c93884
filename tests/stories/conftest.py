import pytest

from tests.factories import Player


@pytest.fixture
def player(db):
    """Has written the opening "Dawn."."""
    return Player(opening="Dawn.")
