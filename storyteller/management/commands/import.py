from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from bundles.document import BadFile, File, Opened
from bundles.files import LARGEST_FILE, MB
from bundles.importing import import_files
from stories.letters import printable
from stories.models import Story
from storyteller import home
from storyteller.household.owner import owner
from storyteller.management.base import PlayerCommand


def _opened(path: Path, name: str, closing: ExitStack) -> File | Opened:
    """Only a large one is held open, since there may be thousands."""
    if path.stat().st_size > 16 * MB:
        return Opened(name, closing.enter_context(path.open("rb")))
    with path.open("rb") as file:
        return File(name, file.read(LARGEST_FILE + 1))


class Command(PlayerCommand):
    help = "Bring in stories, scenarios and lore: ours, or other apps'."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", metavar="FILE", nargs="+", type=Path)
        parser.add_argument(
            "--lore-into",
            metavar="ID",
            type=int,
            help="the story that lore joins if it comes alone (default: it becomes a scenario)",
        )

    def handle(self, *, paths: list[Path], lore_into: int | None, **options: Any) -> None:
        home.migrate(settings.HOME)
        member, story = owner(), None
        if lore_into is not None:
            story = Story.objects.playable_by(member).filter(pk=lore_into).first()
            if story is None:
                raise CommandError(f"There is no story {lore_into}.")
        with ExitStack() as closing:
            self.bring(paths, member, story, closing)

    def bring(
        self, paths: list[Path], member: User, story: Story | None, closing: ExitStack
    ) -> None:
        files, failures = [], 0
        for path in paths:
            try:
                # A name need not be UTF-8, but a title made from it must.
                files.append(_opened(path, path.name.encode(errors="replace").decode(), closing))
            except OSError as error:
                failures += 1
                self.stderr.write(printable(f"{path}: {error.strerror}."))
        for result in import_files(files, member, lore_into=story, progress=self.progress):
            self.progress("")
            if isinstance(result, BadFile):
                failures += 1
                self.stderr.write(printable(result))
                continue
            for line in (
                f"{result.outcome}: {result.target.title} {result.target.get_absolute_url()}",
                f"  From {result.file} ({result.format}): {result.account}.",
                *(f"  {note}" for note in result.notes),
            ):
                self.stdout.write(printable(line))
        self.progress("")
        if failures:
            raise CommandError(f"Not imported: {failures} of {len(paths)}.")

    def progress(self, doing: str) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"\r\x1b[K{printable(doing)[:78]}", style_func=str, ending="")
            self.stderr.flush()
