import pytest

from tests.memory.world.helpers import GOLD, Keeper


@pytest.fixture
def keeper(db):
    keeper = Keeper()
    keeper.track(GOLD)
    keeper.read()
    return keeper
