import sys
from argparse import SUPPRESS
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from stories.letters import printable


class PlayerCommand(BaseCommand):
    """A command for players, who have no use for Django's own options and wording."""

    requires_system_checks = []

    def add_base_argument(self, parser: CommandParser, *args: Any, **kwargs: Any) -> None:
        kwargs["help"] = SUPPRESS
        parser.add_argument(*args, **kwargs)

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])
        except CommandError as error:
            sys.exit("\n".join(map(printable, str(error).split("\n"))))
