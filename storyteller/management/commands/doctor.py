from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import DatabaseError, connection

from stories.letters import printable
from storyteller import full_disk, home
from storyteller.management.base import PlayerCommand
from storyteller.upkeep import doctor
from storyteller.upkeep.doctor import Check, Problem
from storyteller.upkeep.restore import alone


class Command(PlayerCommand):
    help = "Check the stories, the data folder and the narrator, and say what to do."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--repair", action="store_true", help="rebuild whatever is derived, if it is wrong"
        )

    def handle(self, *, repair: bool, **options: Any) -> None:
        self.stdout.write(f"Data folder: {settings.HOME}")
        count = 0
        with alone(settings.HOME) if repair else nullcontext():
            for name, check in doctor.CHECKS.items():
                problems = self.examine(check)
                if repair and any(problem.repair for problem in problems):
                    problems = self.repair(name, check, problems)
                for problem in problems:
                    self.say(name, problem.what)
                    self.say("", problem.cure)
                if not problems:
                    self.say(name, "OK")
                count += len(problems)
                if check is doctor.database:
                    if problems:
                        raise CommandError("The other checks need a sound database.")
                    home.migrate(settings.HOME)
        if count:
            raise CommandError(f"Problems found: {count}.")

    def examine(self, check: Check) -> list[Problem]:
        try:
            with connection.wrap_database_errors:  # Fetching from a raw cursor can fail too.
                return list(check(settings.HOME))
        except DatabaseError as error:
            if full_disk.caused(error):  # Nothing is damaged, so a restore would only lose play.
                raise
            return [Problem(f"The database can't be read: {error}.", doctor.RESTORE)]
        except OSError as error:
            return [Problem(f"Can't read {error.filename}: {error.strerror}.", "Check its owner.")]

    def repair(self, name: str, check: Check, problems: list[Problem]) -> list[Problem]:
        """Only what a second look no longer finds is called repaired."""
        for problem in problems:
            try:
                if problem.repair:
                    problem.repair()
            except Exception as error:  # Damaged rows can break anything. The rest still count.
                self.say(name, f"A repair failed: {error!r}")
        left = self.examine(check)
        unmended = {problem.what for problem in left}
        for problem in problems:
            if problem.what not in unmended:
                self.say(name, f"Repaired. {problem.what}")
        return [Problem(p.what, doctor.RESTORE) if p.cure == doctor.REPAIR else p for p in left]

    def say(self, name: str, words: str) -> None:
        self.stdout.write(f"{name:<13}{printable(words)}")
        self.stdout.flush()
