import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

DRAFT = ".storyteller-draft-"
DRAFT_SECONDS = 60  # No write takes longer.


def write_whole(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Whatever happens, the file is either as it was or complete."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=DRAFT)
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(handle)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sweep_drafts(folder: Path) -> None:
    """Clear what a killed `write_whole` left."""
    for draft in folder.rglob(f"{DRAFT}*"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > DRAFT_SECONDS:
                draft.unlink()
