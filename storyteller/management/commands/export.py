from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from bundles.exporting import FORMATS, Export, export_scenario, export_story
from stories.disk import write_whole
from stories.models import Scenario, Story
from storyteller import home
from storyteller.management.base import PlayerCommand


class Command(PlayerCommand):
    help = "Write a story or a scenario to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", metavar="ID", type=int, help="the number in /stories/ID/")
        parser.add_argument(
            "--format", choices=FORMATS, default="bundle", help="(default: %(default)s)"
        )
        parser.add_argument(
            "-o",
            "--output",
            metavar="FILE",
            type=Path,
            help="the file to write or replace (default: a new one here, named after the title)",
        )
        parser.add_argument(
            "--without-inputs", action="store_true", help="leave out the player's moves"
        )
        parser.add_argument(
            "--scenario", action="store_true", help="ID is the number in /scenarios/ID/"
        )

    def handle(self, *, output: Path | None, **options: Any) -> None:
        home.migrate(settings.HOME)
        file = self.export(**options)
        path = output or Path(file.name)
        if output is None and path.exists():
            raise CommandError(f"{path} is already here. Name it with -o to replace it.")
        try:
            if path.exists() and not path.is_file():  # Such as a pipe, which cannot be replaced.
                with path.open("wb") as pipe:
                    pipe.writelines(file.pieces())
            else:
                write_whole(path.resolve(), file.pieces())
                self.stdout.write(f"Wrote {path}")
        except OSError as error:
            raise CommandError(f"Can't write {path}: {error.strerror}.") from None

    def export(
        self, *, id: int, format: str, without_inputs: bool, scenario: bool, **options: Any
    ) -> Export:
        if scenario and format != "bundle":
            raise CommandError("A scenario can only be exported as a bundle.")
        if without_inputs and format == "bundle":
            raise CommandError("A bundle is always whole. Choose another --format.")
        try:
            if scenario:
                return export_scenario(Scenario.objects.get(pk=id))
            return export_story(Story.objects.get(pk=id), format, inputs=not without_inputs)
        except Scenario.DoesNotExist, Story.DoesNotExist:
            raise CommandError(f"There is no {'scenario' if scenario else 'story'} {id}.") from None
