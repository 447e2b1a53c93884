import pytest

from storyteller.painting.models import PictureServer
from tests.painting.helpers import SCENE, STRIKING
from tests.standin import minimal
from tests.standin.easels import Cpp


@pytest.fixture
def easel(request, transactional_db):
    """The household's picture server. Parametrize it, indirectly, for another kind."""
    with getattr(request, "param", Cpp)() as server:
        PictureServer.objects.create(**server.settings, size=512, version=1)
        yield server


@pytest.fixture
def artist(standin):
    """The narrator describes every scene alike, and finds each one worth a picture."""

    def answer(body):
        fields = body["format"]["properties"]
        if fields.keys() == STRIKING.keys():
            return standin.verdict
        return standin.scene if "caption" in fields else minimal(body["format"])

    standin.answer, standin.verdict, standin.scene = answer, STRIKING, SCENE
    return standin
