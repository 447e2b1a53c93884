import pytest
from django.conf import settings
from playwright.sync_api import expect

from storyteller.household.models import HouseholdNarrator
from storyteller.narration.models import PromptRecord
from tests.factories import new_story
from tests.play.reader import Reader
from tests.real_models import link_built_in, or_skip
from tests.server import run


@pytest.fixture(params=["ollama", "built-in"])
def real_narrator(request, transactional_db):
    if request.param == "ollama":
        choice = request.getfixturevalue("real_ollama").choice()
        options = ["--url", choice.url, "--model", choice.model]
    else:
        with or_skip():
            link_built_in(settings.HOME)
        options = ["--built-in", "tiny"]
    chosen = run(settings.HOME, "narrator", *options)
    assert chosen.returncode == 0, chosen.stderr
    HouseholdNarrator.objects.update(reply_length=40, temperature=0)


def test_a_real_model_narrates(page, real_narrator):
    story = new_story("You stand at the foot of the lighthouse. The door is open.")
    reader = Reader(page, patience=240).open(story)

    reader.play("I climb the stairs.", "I light the lamp.")
    reader.press("Retry")

    expect(reader.log).to_contain_text("2/2", timeout=reader.timeout)
    assert all(len(reply.text.split()) > 2 for reply in story.passages.filter(kind="narration"))
    counted = [record.prompt_tokens for record in PromptRecord.objects.order_by("pk")]
    assert 100 < counted[0] < counted[1] <= counted[2]
    reader.press("Undo")
    expect(reader.passages).to_have_count(3)
