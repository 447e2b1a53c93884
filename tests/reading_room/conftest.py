import pytest

from tests.factories import new_story
from tests.play.reader import Reader


@pytest.fixture
def reader(page, narrator):
    return Reader(page).open(new_story("The lamp is lit."))
