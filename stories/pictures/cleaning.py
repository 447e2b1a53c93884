"""Turning whatever a player or a painter gives us into a plain WebP of a sensible size."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.utils.translation import gettext as _
lazy from PIL import Image, ImageCms, ImageOps

MB = 1024 * 1024
LARGEST = 50 * MB
MOST_PIXELS = 64_000_000
MOST_JPEG_PIXELS = 256_000_000  # It is decoded at a fraction of its size.
LONGEST_SIDE = 2048
QUALITY = 82
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF")
HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")

# A large picture takes hundreds of MB to decode, so they take turns.
_decoding = threading.Lock()


class BadPicture(Exception):
    """Why a picture was refused, in the player's words."""


def too_large() -> BadPicture:
    return BadPicture(_("It is larger than the limit of %(size)s MB.") % {"size": LARGEST // MB})


def clean(data: bytes) -> bytes:
    """Only the pixels: upright, in sRGB, and the first frame of an animation."""
    with _opened(data) as image:
        scale = min(1, LONGEST_SIDE / max(image.size))
        image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
        image.load()
        pixels = shrunk(_eight_bit(image), LONGEST_SIDE, LONGEST_SIDE)
        with suppress(Exception):  # Damaged metadata is no reason to lose the picture.
            ImageOps.exif_transpose(pixels, in_place=True)
        return encode(_in_srgb(pixels, image.info.get("icc_profile")))


def carried(data: bytes, *, is_intact: bool = False) -> bytes:
    """As `clean`, but one that is clean already is only checked, so that it loses no quality.

    Where a checksum has shown that it `is_intact`, its pixels are not decoded to look for damage.
    """
    if _is_bare_webp(data):
        with _opened(data) as image:
            if max(image.size) <= LONGEST_SIDE:
                if not is_intact:
                    image.load()
                return data
    return clean(data)


def _is_bare_webp(data: bytes) -> bool:
    """Whether it holds one still picture, with no metadata and nothing after its end."""
    at, chunks = 12, list[bytes]()
    while at < len(data) and len(chunks) < 4:
        length = int.from_bytes(data[at + 4 : at + 8], "little")
        chunks.append(data[at : at + 4])
        at += 8 + length + length % 2
    is_still = chunks in ([b"VP8 "], [b"VP8L"], [b"VP8X", b"ALPH", b"VP8 "])
    return data[8:12] == b"WEBP" and is_still and at == len(data)


def shrunk(pixels: Image.Image, width: int, height: int) -> Image.Image:
    """To fit within that size. Pillow's `thumbnail` rounds a very thin picture down to nothing."""
    scale = min(width / pixels.width, height / pixels.height)
    if scale >= 1:
        return pixels
    size = max(1, round(pixels.width * scale)), max(1, round(pixels.height * scale))
    return pixels.resize(size, reducing_gap=2)


def encode(pixels: Image.Image) -> bytes:
    encoded = io.BytesIO()
    bare = pixels.copy()  # An opened WebP can't be saved once its own `info` has been cleared.
    bare.info.clear()
    bare.save(encoded, "WEBP", quality=QUALITY, method=2)
    return encoded.getvalue()


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    if len(data) > LARGEST:
        raise too_large()
    Image.MAX_IMAGE_PIXELS = MOST_JPEG_PIXELS  # Its own limit is below what phones make.
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            most = MOST_JPEG_PIXELS if image.format in ("JPEG", "MPO") else MOST_PIXELS
            if image.width * image.height > most:
                raise Image.DecompressionBombError
            with _decoding:
                yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        cause = _("It has too many pixels. The limit is %(most)s million, or %(jpeg)s for a JPEG.")
        limits = {"most": MOST_PIXELS // 10**6, "jpeg": MOST_JPEG_PIXELS // 10**6}
        raise BadPicture(cause % limits) from error
    except Exception as error:  # Pillow's decoders have no common error.
        raise BadPicture(_why_unreadable(data)) from error


def _why_unreadable(data: bytes) -> str:
    if data[4:8] == b"ftyp" and data[8:12] in HEIC_BRANDS:
        return _(
            "It is a HEIC photo, which Storyteller cannot read. Save it as a JPEG, or on an iPhone "
            "choose it from the photo library, which converts it."
        )
    if b"<svg" in data[:2048]:
        return _("It is an SVG drawing, which Storyteller does not take. Save it as a PNG.")
    return _("It is damaged, or is not a PNG, JPEG, WebP, GIF or AVIF picture.")


def _eight_bit(image: Image.Image) -> Image.Image:
    """In a mode that can be resized smoothly, and that its colour profile still describes."""
    if image.mode.startswith("I"):  # Pillow would clip 16-bit greys to white.
        return image.point(lambda grey: grey / 257).convert("L")
    if image.has_transparency_data:
        return image if image.mode == "RGBA" else image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _in_srgb(pixels: Image.Image, profile: bytes | None) -> Image.Image:
    mode = "RGBA" if pixels.mode == "RGBA" else "RGB"
    if profile:
        with suppress(ImageCms.PyCMSError):  # Browsers also ignore a profile that does not fit.
            srgb = ImageCms.createProfile("sRGB")
            pixels = (
                ImageCms.profileToProfile(pixels, io.BytesIO(profile), srgb, outputMode=mode)
                or pixels
            )
    return pixels.convert(mode)
