"""The backups that nobody asks for, and which of them are kept."""

from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile

from django.utils import timezone

from stories.disk import sweep_drafts
from storyteller.home import BACKUPS, MEDIA
from storyteller.upkeep import archive
from storyteller.upkeep.archive import Manifest, Pause, Reason
from storyteller.upkeep.backup import back_up

# Under a day, so that someone who plays each evening gets one each evening.
INTERVAL = timedelta(hours=20)
DAYS, WEEKS, UPGRADES = 7, 4, 3


def listed(home: Path, reason: Reason | None = None) -> dict[Path, Manifest]:
    """The folder's backups, newest first. One dated ahead of the clock says nothing of today."""
    found = []
    for path in (home / BACKUPS).glob("*.zip"):
        try:
            with ZipFile(path) as packed:
                manifest = archive.read_manifest(packed)
        except Exception:  # Whatever else it is, it is not ours to count or remove.
            continue
        # A player keeps an automatic backup by renaming it.
        if reason is None or (manifest.reason == reason and path.name.startswith(f"{reason}-")):
            found.append((path, manifest))
    found.sort(key=lambda each: each[1].made_at, reverse=True)
    return {path: manifest for path, manifest in found if manifest.made_at <= timezone.now()}


def is_due(home: Path) -> bool:
    return all(timezone.now() - each.made_at >= INTERVAL for each in listed(home, "daily").values())


def daily(home: Path, pause: Pause = lambda: None) -> None:
    """Counted and not aged, so that a machine left off for a year loses none of them."""
    archive.sweep(home)
    sweep_drafts(home / MEDIA)
    back_up(home, reason="daily", pause=pause)
    older = list(listed(home, "daily").items())[DAYS:]
    _thin({path: each.made_at.isocalendar()[:2] for path, each in older}, WEEKS)


def before_upgrade(home: Path) -> None:
    """One is kept for each version, so that an upgrade which keeps failing pushes none out."""
    back_up(home, reason="before-upgrade")
    made = listed(home, "before-upgrade")
    _thin({path: tuple(each.migrations) for path, each in made.items()}, UPGRADES)


def _thin(groups: dict[Path, tuple[object, ...]], count: int) -> None:
    """Keep the first of each of the first `count` groups."""
    kept: set[tuple[object, ...]] = set()
    for path, group in groups.items():
        if group in kept or len(kept) == count:
            path.unlink(missing_ok=True)
        else:
            kept.add(group)
