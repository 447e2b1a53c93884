import asyncio
from contextlib import aclosing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from stories.letters import printable
from storyteller import engines, home
from storyteller.engines import Choice, EngineError, Kind, Offer
from storyteller.household.household_form import BUILT_IN, OFFERS, OWN_FILE, SERVER, HouseholdForm
from storyteller.household.models import HouseholdNarrator
from storyteller.household.narrator import combine
from storyteller.household.servers import lan_notice
from storyteller.household.templatetags.sizes import download_size
from storyteller.management.base import PlayerCommand

NONE = "none"
SAME_NAME = ("url", "model", "context", "reply_length", "api_key", "embedding_url", "summary_url")


class Command(PlayerCommand):
    help = "Show who narrates, or choose a narrator. Settings that you don't name are kept."

    def add_arguments(self, parser: CommandParser) -> None:
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--url", help="the address of Ollama, llama.cpp, LM Studio or vLLM")
        where.add_argument(
            "--built-in", metavar="SIZE", help=f"{', '.join(OFFERS)}, or the path of a GGUF file"
        )
        add = parser.add_argument
        add("--model", metavar="NAME", help="a chat model on that server")
        add("--context", metavar="N", type=int, help="the context length, in tokens")
        add("--reply-length", metavar="N", type=int, help="the longest reply, in tokens")
        add("--api-key", metavar="KEY", help="if the server asks for one; '' removes it")
        add("--ca-file", metavar="PATH", help="a private CA for https; '' removes it")
        add("--embedding", metavar="NAME", help=f"an Ollama embedding model, {BUILT_IN} or {NONE}")
        add("--embedding-url", metavar="URL", help="that Ollama, if it isn't the narrator's")
        add("--summary-model", metavar="NAME", help=f"another model for summaries, or {NONE}")
        add("--summary-url", metavar="URL", help="its server, if it isn't the narrator's")

    def handle(self, **options: Any) -> None:
        home.migrate(settings.HOME)
        if changes := changes_from(options):
            try:
                self.save(changes)
            except EngineError as error:
                raise CommandError(error) from None
            finally:
                asyncio.run(engines.shut_down())
        self.show()

    def save(self, changes: dict[str, Any]) -> None:
        form = HouseholdForm.changing(changes)
        if form.is_valid() and form.missing:
            if "source" not in changes and not form.saved.model:
                raise CommandError("Choose a narrator too, with --url and --model or --built-in.")
            for offer in form.missing:
                asyncio.run(self.download(offer))
            form = HouseholdForm.changing(changes)
        if not form.commit():
            raise CommandError(form.problems)
        for note in form.notes:
            self.stdout.write(note)

    async def download(self, offer: Offer) -> None:
        size = download_size(offer.download_bytes)
        self.stdout.write(f"Downloading {offer.label}, {size}. Ctrl-C pauses it.")
        # A terminal rewrites one line. A log gets a line for each tenth.
        live = self.stdout.isatty()
        step, last = 1 if live else 10, ""
        async with aclosing(engines.install(offer.name, embedder=False)) as reports:
            async for report in reports:
                percent = 100 * report.done // (report.total or 1) // step * step
                if (line := f"{percent:4}%  {report.status}") != last:
                    self.stdout.write(f"\r{line:<40}" if live else f"{line}\n", ending="")
                    self.stdout.flush()
                    last = line
        if live:
            self.stdout.write()

    def show(self) -> None:
        household = HouseholdNarrator.objects.first()
        if household is None:
            self.stdout.write("No narrator is chosen. See `storyteller narrator --help`.")
            return
        narrator = combine(household)
        self.stdout.write(
            f"Narrator:      {describe(narrator.choice)}\n"
            f"Context:       {narrator.choice.context} tokens\n"
            f"Reply length:  {narrator.reply_length} tokens\n"
            f"Embeddings:    {describe(narrator.embedding) or 'none (keywords only)'}\n"
            f"Summaries:     {describe(narrator.summariser) or 'the narrator'}"
        )
        urls = {household.url, household.embedding_url, household.summary_url}
        for notice in sorted(set(filter(None, map(lan_notice, urls)))):
            self.stdout.write(notice)


def changes_from(options: dict[str, Any]) -> dict[str, Any]:
    """The options, as edits to the settings form."""
    changes = {name: options[name] for name in SAME_NAME if options[name] is not None}
    if (size := options["built_in"]) is not None:
        if "model" in changes:
            raise CommandError("--model names a server's model, so it can't go with --built-in.")
        if size not in OFFERS and not Path(size).expanduser().is_file():
            raise CommandError(f"--built-in takes {', '.join(OFFERS)}, or a GGUF file's path.")
        choice = {"size": size} if size in OFFERS else {"size": OWN_FILE, "file": absolute(size)}
        changes |= {"source": BUILT_IN} | choice
    elif "url" in changes or "model" in changes:
        changes["source"] = SERVER
    if options["api_key"] == "":
        changes["forget_api_key"] = True
    if (ca_file := options["ca_file"]) is not None:
        changes["ca_file"] = ca_file and absolute(ca_file)
    if (embedding := options["embedding"]) is not None:
        kind = {NONE: "", BUILT_IN: BUILT_IN}.get(embedding, Kind.OLLAMA.value)
        changes |= {"embedding_kind": kind, "embedding_model": embedding}
    if (summary := options["summary_model"]) is not None:
        changes["summary_model"] = "" if summary == NONE else summary
    return changes


def absolute(path: str) -> str:
    """The server may be started from any other folder."""
    return str(Path(path).expanduser().absolute())


def describe(choice: Choice | None) -> str:
    if choice is None:
        return ""
    server = {Kind.OLLAMA: "Ollama", Kind.OPENAI: "OpenAI-compatible server"}.get(choice.kind)
    where = f"{server} at {choice.url}" if server else "built-in"
    return printable(f"{choice.model} ({where})")
