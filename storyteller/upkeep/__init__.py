"""Looking after the data folder: backups, restoring, upgrades and the doctor."""

from django.core.management.base import CommandError


class Trouble(CommandError):
    """Why something was not done, and what to do about it."""
