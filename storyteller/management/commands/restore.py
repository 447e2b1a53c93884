from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from storyteller.management.base import PlayerCommand
from storyteller.upkeep import automatic
from storyteller.upkeep.restore import restore


class Command(PlayerCommand):
    help = "Bring back a backup. What is there now is moved aside, not deleted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "path", metavar="FILE", nargs="?", type=Path, help="leave it out to list the backups"
        )

    def handle(self, *, path: Path | None, **options: Any) -> None:
        if path is None:
            made = automatic.listed(settings.HOME)
            for each, manifest in made.items():
                self.stdout.write(f"{manifest.made_at:%Y-%m-%d %H:%M} UTC  {each}")
            none = "" if made else f"There are no backups in {settings.HOME}. "
            self.stdout.write(f"{none}`storyteller restore FILE` brings one back.")
            return
        manifest, aside = restore(settings.HOME, path)
        self.stdout.write(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
        if aside:
            self.stdout.write(f"What was there is now in {aside}, a data folder of its own.")
