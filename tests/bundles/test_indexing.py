import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from bundles import storing
from bundles.exporting import export_story
from memory.recall import indexing
from memory.recall.models import Piece
from stories.models import Story
from tests.bundles.helpers import bring
from tests.device import until
from tests.factories import build_story


@pytest.mark.parametrize("by", ["page", "command"])
def test_an_import_becomes_searchable_without_being_opened(background, client, monkeypatch, by):
    monkeypatch.setattr(storing, "INDEX_STEPS", 1)
    monkeypatch.setattr(indexing, "PASSAGES_A_STEP", 8)
    data = export_story(build_story(20), "bundle").data

    if by == "page":
        client.post("/import/", {"files": SimpleUploadedFile("a.zip", data)})
    else:
        assert not Piece.objects.filter(story=bring(data).target, depth=38)
        client.get("/")

    until(Piece.objects.filter(story=Story.objects.latest("pk"), depth=38).exists)
