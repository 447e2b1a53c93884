import pytest
from django.contrib.auth.models import User

from storyteller.engines import Kind, Sampling
from storyteller.household.models import HouseholdNarrator
from storyteller.household.narrator import narrator_for
from storyteller.household.servers import lan_notice
from storyteller.narration import lifetime
from tests.standin import Model, StandIn

ANY_STORY = 1


@pytest.fixture
def save(client, narrator, open_form, background):
    return lambda **edits: client.post("/settings/", open_form("/settings/") | edits, follow=True)


def keys_sent_to(server):
    return {request.headers.get("authorization") for request in server.requests} - {None}


def test_there_is_no_narrator_until_one_is_chosen(db):
    assert narrator_for(ANY_STORY) is None


def test_finding_the_narrator_takes_two_queries(narrator, django_assert_num_queries):
    with django_assert_num_queries(2):
        found = narrator_for(ANY_STORY)

    assert (found.choice.context, found.reply_length, found.sampling) == (4096, 200, Sampling())


def test_saved_settings_are_used(save, standin):
    standin.models["other:latest"] = Model()

    page = save(model="other:latest", context=8192, reply_length=300, temperature=0)

    found = narrator_for(ANY_STORY)
    assert "Saved." in page.text
    assert (found.choice.model, found.choice.context) == ("other:latest", 8192)
    assert (found.reply_length, found.sampling) == (300, Sampling(temperature=0))


def test_open_stories_are_told_of_a_save(save, monkeypatch):
    told = []
    monkeypatch.setattr(lifetime, "settings_changed", lambda: told.append(narrator_for(ANY_STORY)))

    save(reply_length=1)
    save(reply_length=150)

    assert [found.reply_length for found in told] == [150]


def test_the_context_is_held_to_what_the_model_was_trained_for(save, standin):
    standin.models["short:latest"] = Model(context=2048)

    page = save(model="short:latest", context=32768)

    assert "The context length is now 2048" in page.text
    assert narrator_for(ANY_STORY).choice.context == 2048


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        ({"context": 1024, "reply_length": 600}, "leave room for the story"),
        ({"temperature": "nan"}, "Enter a number"),
        ({"top_p": 2}, "less than or equal to 1"),
        ({"model": "absent"}, "was not found"),
        ({"model": "gpt-oss:120b-cloud"}, "cloud"),
        ({"model": StandIn.embedder}, "embedding"),
        ({"url": "ftp://127.0.0.1"}, "not valid"),
        ({"source": "built-in", "size": "file", "file": __file__}, "GGUF file that can be read"),
        ({"embedding_kind": "ollama", "embedding_model": StandIn.model}, "embed"),
        ({"summary_model": "absent"}, "was not found"),
    ],
)
def test_a_bad_setting_is_refused_with_the_reason(save, edits, reason):
    page = save(**edits)

    assert reason in page.context["form"].problems
    assert "Nothing was saved" in page.text
    assert HouseholdNarrator.objects.get().version == 1


def test_a_public_address_is_refused_before_any_connection(save, monkeypatch):
    monkeypatch.setattr("httpcore.AnyIOBackend.connect_tcp", lambda *_: pytest.fail("Connected"))

    assert "it is a public address" in save(url="http://203.0.113.7:11434").text


def test_sampling_can_be_saved_while_the_server_is_down(save, standin):
    standin.stop()

    save(temperature=1.2)

    assert narrator_for(ANY_STORY).sampling.temperature == 1.2


def test_an_openai_server_with_a_private_ca_is_recognised(save):
    with StandIn(tls=True, ollama_api=False) as other:
        untrusted = save(url=f"{other.url}/v1")
        save(url=f"{other.url}/v1", ca_file=other.ca_file)

    choice = narrator_for(ANY_STORY).choice
    assert "not trusted" in untrusted.text
    assert (choice.kind, choice.url, choice.ca_file) == (Kind.OPENAI, other.url, other.ca_file)


def test_a_stale_form_is_refused_keeps_what_was_typed_and_can_be_saved_again(
    client, save, open_form
):
    stale = open_form("/settings/") | {"reply_length": 123}
    save(reply_length=321)

    refused = client.post("/settings/", stale)

    assert "changed somewhere else" in refused.text
    assert 'value="123"' in refused.text
    assert narrator_for(ANY_STORY).reply_length == 321
    client.post("/settings/", stale | {"version": refused.context["form"]["version"].value()})
    assert narrator_for(ANY_STORY).reply_length == 123


def test_a_saved_key_is_kept_and_never_shown_until_it_is_removed(save):
    pages = [save(api_key="hunter2"), save(reply_length=150), save(reply_length=1)]

    assert not any("hunter2" in page.text for page in pages)
    assert narrator_for(ANY_STORY).choice.api_key == "hunter2"
    save(forget_api_key="on")
    assert narrator_for(ANY_STORY).choice.api_key == ""


def test_a_saved_key_never_goes_to_another_address(client, save, open_form, standin):
    save(api_key="hunter2")

    with StandIn() as other:
        client.post("/settings/connection/", open_form("/settings/") | {"url": other.url})
        save(summary_url=other.url, summary_model=other.model)
        save(embedding_kind="ollama", embedding_url=other.url, embedding_model=other.embedder)
        save(url=other.url)

    assert keys_sent_to(standin) == {"Bearer hunter2"}
    assert other.requests
    assert not keys_sent_to(other)
    assert narrator_for(ANY_STORY).choice.api_key == ""


def test_the_connection_test_lists_models_or_names_the_cure(client, narrator, open_form, standin):
    working = client.post("/settings/connection/", open_form("/settings/"))
    standin.stop()
    down = client.post("/settings/connection/", open_form("/settings/"))

    assert "It has 1 chat model." in working.text
    assert "Start it" in down.text
    assert f'value="{standin.model}" selected' in down.text


def test_embeddings_and_summaries_follow_the_narrators_address(save, standin):
    with StandIn() as other:
        standin.models["brief:latest"] = other.models["brief:latest"] = Model(context=2048)
        save(embedding_kind="ollama", embedding_model=other.embedder, summary_model="brief:latest")
        save(url=other.url)

    found = narrator_for(ANY_STORY)
    assert (found.embedding.model, found.embedding.url) == (other.embedder, other.url)
    assert (found.summariser.url, found.summariser.context) == (other.url, 2048)


def test_the_player_is_told_when_story_text_goes_to_another_machine():
    assert "Story text goes to 192.168.1.20" in lan_notice("http://192.168.1.20:11434")
    assert lan_notice("http://127.0.0.1:11434") == ""


def test_a_size_is_downloaded_before_it_replaces_the_narrator(save, hub, follow_download):
    hub.flowing.clear()

    page = save(source="built-in", size="small", reply_length=150)

    assert "<progress" in page.text
    assert narrator_for(ANY_STORY).choice.kind == Kind.OLLAMA
    hub.flowing.set()
    assert "is ready" in follow_download().text
    found = narrator_for(ANY_STORY)
    assert (found.choice.model, found.choice.url, found.reply_length) == ("small", "", 150)


def test_ollama_can_pull_a_suggested_model_from_settings(client, narrator, follow_download):
    client.post("/settings/pull/", {"model": "llama3.2:3b"})
    follow_download()

    assert narrator_for(ANY_STORY).choice.model.startswith("llama3.2:3b")


@pytest.mark.parametrize(
    "path",
    ["/welcome/", "/settings/", "/settings/connection/", "/settings/pull/", "/settings/download/"],
)
def test_only_the_owner_changes_the_households_settings(db, client, path):
    client.force_login(User.objects.create_user("guest"))

    assert client.post(path).status_code == 403
