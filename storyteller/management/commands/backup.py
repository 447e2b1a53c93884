from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.template.defaultfilters import filesizeformat

from storyteller.home import DATABASE
from storyteller.management.base import PlayerCommand
from storyteller.upkeep.backup import back_up


class Command(PlayerCommand):
    help = "Write everything to one archive. Play can go on meanwhile."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "target",
            metavar="PATH",
            nargs="?",
            type=Path,
            help="a new file, or a folder to make one in (default: backups/ in the data folder)",
        )

    def handle(self, *, target: Path | None, **options: Any) -> None:
        # A job that is run as the wrong user must not seem to succeed.
        if not (settings.HOME / DATABASE).stat().st_size:
            raise CommandError(f"There is nothing to back up in {settings.HOME}.")
        path = back_up(settings.HOME, target)
        self.stdout.write(f"Wrote {path} ({filesizeformat(path.stat().st_size)})")
