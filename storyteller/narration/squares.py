"""Pictures as a model is sent them: all of one size, so that each costs the same."""

import io
from functools import lru_cache

lazy from PIL import Image, ImageOps

from stories.pictures import files

SIDE = 448


@lru_cache(64)
def square(digest: str) -> bytes:
    """The same JPEG each time, or the server would not know it again. Blank if it has gone."""
    page = Image.new("RGB", (SIDE, SIDE), "white")
    if jpeg := files.as_jpeg(digest, SIDE):
        page = ImageOps.pad(Image.open(io.BytesIO(jpeg)), page.size, color="white")
    encoded = io.BytesIO()
    page.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()
