"""The command line. `storyteller` and `manage.py` both start here."""

import gc
import os
import sys
from pathlib import Path

import django
from django.core.management import (
    execute_from_command_line,
    find_commands,
    load_command_class,
)

from storyteller import full_disk, home

HELP = {"-h", "--help", "help"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "storyteller.settings"
    arguments = sys.argv[1:]
    if len(arguments) == 1 and arguments[0] in HELP:
        print(usage())
        return
    if not arguments or arguments[0].startswith("-"):
        arguments.insert(0, "serve")
    if HELP.isdisjoint(arguments):
        try:
            home.create(home.find())
        except OSError as error:
            sys.exit(
                f"Can't use {home.find()} as the data folder: {error.strerror}. "
                "Set STORYTELLER_HOME to a folder that you can write to."
            )
    # Loading makes no garbage, so looking for it, then or at exit, only slows each command.
    gc.disable()
    django.setup()
    gc.freeze()
    gc.set_threshold(50_000)  # An import or export makes many objects, and few cycles.
    gc.enable()
    try:
        execute_from_command_line(["storyteller", *arguments])
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if not full_disk.caused(error):
            raise
        sys.exit(f"{full_disk.explanation()} ({error})")


def usage() -> str:
    django.setup()
    names = find_commands(str(Path(__file__).parent / "management"))
    commands = [
        f"  {name:<10}{load_command_class('storyteller', name).help}"
        for name in sorted(names, key=lambda name: (name != "serve", name))
    ]
    return "\n".join(
        [
            "usage: storyteller [COMMAND] [OPTIONS]",
            "",
            *commands,
            "",
            "`storyteller COMMAND --help` lists a command's options.",
            f"Data folder: {home.find()} (STORYTELLER_HOME chooses another)",
        ]
    )
