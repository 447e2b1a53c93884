import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from storyteller.engines import Kind
from storyteller.household.narrator import narrator_for
from tests.server import nobody_home, run

ANY_STORY = 1


@pytest.fixture
def command(transactional_db, capsys):
    def call(*arguments):
        call_command("narrator", *arguments)
        return capsys.readouterr().out

    return call


def test_a_choice_made_in_a_shell_is_seen_by_a_running_process(transactional_db, standin):
    assert narrator_for(ANY_STORY) is None

    done = run(
        settings.HOME, "narrator", "--url", standin.url, "--model", standin.model, "--context", 2048
    )

    assert f"{standin.model} (Ollama at {standin.url})" in done.stdout
    assert narrator_for(ANY_STORY).choice.context == 2048


def test_a_refusal_is_one_plain_message_and_a_failure(tmp_path):
    refused = run(tmp_path, "narrator", "--url", nobody_home(), "--model", "any")

    assert refused.returncode == 1
    assert refused.stderr.startswith("Storyteller cannot reach")


def test_with_no_options_it_shows_the_choice(command, narrator):
    assert narrator.model in command()
    narrator.delete()
    assert "No narrator is chosen" in command()


def test_settings_that_are_not_named_are_kept(command, narrator, standin):
    command("--reply-length", "150", "--embedding", standin.embedder)
    command("--context", "8192")

    found = narrator_for(ANY_STORY)
    assert (found.reply_length, found.embedding.model) == (150, standin.embedder)
    command("--embedding", "none")
    assert narrator_for(ANY_STORY).embedding is None


def test_a_built_in_size_is_downloaded_with_its_size_stated_first(command, hub):
    printed = command("--built-in", "small", "--embedding", "built-in")

    assert printed.index("726 MB") < printed.index("50%") < printed.index("100%")
    found = narrator_for(ANY_STORY)
    assert (found.choice.model, found.embedding.kind) == ("small", Kind.BUILT_IN)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--built-in", "huge"], "takes tiny, small"),
        (["--built-in", "tiny", "--model", "x"], "can't go with"),
        (["--context", "2048"], "Choose a narrator too"),
        (["--built-in", "tiny", "--context", "10"], "Context length: .* 512"),
    ],
)
def test_bad_options_download_and_save_nothing(command, hub, arguments, reason):
    with pytest.raises(CommandError, match=reason):
        command(*arguments)

    assert (hub.installed, narrator_for(ANY_STORY)) == (set(), None)
