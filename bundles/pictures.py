"""Portraits and covers, stored by the hash of their content."""

import hashlib
import io
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from bundles.disk import write_whole
from bundles.document import BadFile
from bundles.files import MB, too_large
from stories.models import Scenario

LARGEST = 50 * MB
MOST_PIXELS = 50_000_000
LONGEST_SIDE = 768
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "AVIF")


def clean(data: bytes) -> bytes:
    """Only the pixels, upright, as WebP. Lossless, so that carrying it again changes nothing."""
    from PIL import Image, ImageOps

    if len(data) > LARGEST:
        raise too_large(LARGEST)
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            pixels = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError as error:
        cause = _("It has more than %(most)s million pixels.") % {"most": MOST_PIXELS // 10**6}
        raise BadFile(cause) from error
    except Exception as error:  # Pillow's decoders have no common error.
        raise BadFile(_("It is damaged, or is not PNG, JPEG, WebP, GIF or AVIF.")) from error
    pixels.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    pixels.info.clear()
    encoded = io.BytesIO()
    pixels.save(encoded, "WEBP", lossless=True, exact=True, quality=25, method=1)
    return encoded.getvalue()


def keep(picture: bytes) -> str:
    """Call this and `release` in the transaction that writes the row, so that they take turns."""
    digest = hashlib.sha256(picture).hexdigest()
    path = _path(digest)
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, exist_ok=True)
    write_whole(path, picture)
    return digest


def release(digest: str) -> None:
    if digest and not Scenario.objects.filter(picture=digest).exists():
        _path(digest).unlink(missing_ok=True)


def read(digest: str) -> bytes | None:
    path = _path(digest)
    return path.read_bytes() if path.is_file() else None


def _path(digest: str) -> Path:
    return Path(settings.MEDIA_ROOT, "pictures", f"{digest}.webp")
