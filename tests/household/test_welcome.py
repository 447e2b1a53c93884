import pytest

from storyteller import engines
from storyteller.engines import Kind
from storyteller.household.narrator import narrator_for
from tests.standin import Model

ANY_STORY = 1

pytestmark = pytest.mark.usefixtures("background", "hub")


@pytest.fixture
def ollama(standin, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", standin.url)
    return standin


@pytest.fixture
def one_click(client, open_form):
    return lambda **edits: client.post("/welcome/", open_form("/welcome/") | edits)


def test_a_newcomer_is_sent_to_the_first_run_page_and_can_skip_it(client):
    assert client.get("/").url == "/welcome/"

    assert client.post("/welcome/skip/", follow=True).redirect_chain == [("/", 302)]


def test_every_local_chat_model_of_a_running_ollama_is_listed(client, ollama):
    ollama.models |= {"second:7b": Model(), "far-away:latest": Model(remote=True)}

    page = client.get("/welcome/").text

    assert f'value="ollama:{ollama.model}"' in page
    assert 'value="ollama:second:7b"' in page
    assert f'value="ollama:{ollama.embedder}"' not in page
    assert "far-away" not in page


def test_one_click_chooses_ollama_and_the_embedding_model_that_it_has(client, ollama, one_click):
    assert one_click().url == "/"

    found = narrator_for(ANY_STORY)
    assert (found.choice.model, found.embedding.model) == (ollama.model, ollama.embedder)
    assert client.get("/").status_code == 200


def test_without_ollama_one_click_starts_the_built_in_narrator(client, one_click, follow_download):
    assert "726 MB" in client.get("/welcome/").text

    one_click()

    assert follow_download("?first-run")["HX-Redirect"] == "/"
    found = narrator_for(ANY_STORY)
    assert (found.choice.kind, found.choice.model) == (Kind.BUILT_IN, engines.recommended_size())
    assert found.embedding.kind == Kind.BUILT_IN


def test_the_embedding_model_can_be_declined(client, hub, follow_download):
    client.post("/welcome/", {"narrator": "built-in:tiny"})
    follow_download()

    assert hub.installed == {"tiny"}
    assert narrator_for(ANY_STORY).embedding is None


def test_a_download_can_be_found_again_paused_and_resumed(client, hub, one_click, follow_download):
    hub.flowing.clear()
    one_click()

    assert "100 MB of 200 MB" in client.get("/welcome/").text
    assert "Paused" in client.post("/settings/download/", {"action": "pause"}).text
    hub.flowing.set()
    assert narrator_for(ANY_STORY) is None
    client.post("/settings/download/", {"action": "resume"})
    follow_download()
    assert narrator_for(ANY_STORY)


def test_a_cancelled_download_chooses_nothing(client, hub, one_click):
    hub.flowing.clear()
    one_click()

    client.post("/settings/download/", {"action": "cancel"})

    assert "Choose a narrator" in client.get("/welcome/").text
    assert narrator_for(ANY_STORY) is None


def test_a_failed_embedding_download_does_not_hold_up_play(client, hub, one_click, follow_download):
    hub.broken.add(engines.EMBEDDER.name)

    one_click()

    assert "The connection was lost." in follow_download().text
    assert narrator_for(ANY_STORY).embedding is None
    hub.broken.clear()
    client.post("/settings/download/", {"action": "resume"})
    follow_download()
    assert narrator_for(ANY_STORY).embedding


def test_if_the_runtime_cannot_load_the_cure_is_given_and_ollama_pulls_both_models(
    client, ollama, monkeypatch, one_click, follow_download
):
    monkeypatch.setattr(engines, "runtime_problem", lambda: "Install libgomp1.")
    ollama.models.clear()
    assert "Install libgomp1." in client.get("/welcome/").text

    one_click()
    follow_download()

    found = narrator_for(ANY_STORY)
    assert (found.choice.model, found.embedding.model) == ("llama3.2:3b", "all-minilm:l12-v2")


def test_a_model_that_was_never_offered_is_not_pulled(client, ollama):
    assert client.post("/welcome/", {"narrator": "pull:anything"}).status_code == 400
