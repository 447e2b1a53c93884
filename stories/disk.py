import os
import tempfile
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """Whatever happens, the file is either as it was or complete."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".storyteller-")
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
