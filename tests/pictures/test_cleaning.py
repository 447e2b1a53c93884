import random
import struct
import zlib

import pytest
from PIL import Image, ImageCms, ImageFile, JpegImagePlugin

from stories.pictures import cleaning
from stories.pictures.cleaning import BadPicture, carried, clean
from tests.pictures.helpers import opened, plain, saved


def is_near(pixel, wanted):
    return all(abs(a - b) <= 6 for a, b in zip(pixel, wanted, strict=True))


def test_a_phones_photo_is_turned_upright_and_loses_its_location():
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 27: b"At home"}
    photo = Image.new("RGB", (300, 200), "blue")
    photo.paste("red", (0, 0, 150, 200))
    original = saved(photo, "JPEG", exif=exif, xmp=b"<x>At home</x>", comment="At home")

    stored = clean(original)

    assert original.count(b"At home") == 3 and b"At home" not in stored
    upright = opened(stored)
    assert upright.size == (200, 300) and not upright.getexif()
    assert is_near(upright.getpixel((100, 20)), (255, 0, 0))


@pytest.mark.parametrize(("size", "decoded"), [((8000, 6000), 4000), ((12000, 9000), 3000)])
def test_the_largest_photos_are_decoded_at_a_fraction_of_their_size(size, decoded, monkeypatch):
    photo, widths = saved(Image.new("L", size, 90), "JPEG"), []
    prepare = JpegImagePlugin.JpegImageFile.load_prepare
    monkeypatch.setattr(
        JpegImagePlugin.JpegImageFile,
        "load_prepare",
        lambda image: widths.append(image.width) or prepare(image),
    )
    assert opened(clean(photo)).size == (2048, 1536) and widths == [decoded]


def test_a_photograph_is_not_stored_lossless():
    grainy = Image.effect_noise((800, 600), 8).convert("RGB")
    assert len(clean(saved(grainy))) < len(saved(grainy, "WEBP", lossless=True, method=0)) / 2


def two_frames(format):
    first, second = (Image.new("RGB", (20, 20), colour) for colour in ("red", "blue"))
    return saved(first, format, save_all=True, append_images=[second])


@pytest.mark.parametrize(
    ("make", "wanted"),
    [
        (lambda: saved(Image.new("I;16", (20, 20), 32768)), (128, 128, 128)),
        (lambda: saved(Image.new("CMYK", (20, 20), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (lambda: saved(Image.new("RGB", (20, 20), "red").convert("P")), (255, 0, 0)),
        (lambda: saved(Image.new("1", (20, 20), 1)), (255, 255, 255)),
        (lambda: saved(Image.new("RGBA", (20, 20), (255, 0, 0, 128))), (255, 0, 0, 128)),
        (lambda: saved(Image.new("LA", (20, 20), (90, 128))), (90, 90, 90, 128)),
        (lambda: saved(Image.new("P", (20, 20), 0), "GIF", transparency=0), (0, 0, 0, 0)),
        (lambda: saved(Image.new("RGB", (20, 20), "red"), "AVIF"), (255, 0, 0)),
        (lambda: saved(Image.new("RGB", (9000, 1), "red")), (255, 0, 0)),
        (lambda: saved(Image.new("RGB", (20, 20), "red"), icc_profile=b"Junk"), (255, 0, 0)),
        (lambda: saved(Image.new("RGB", (20, 20), "red"), exif=b"Exif\0\0Junk"), (255, 0, 0)),
        *((lambda f=f: two_frames(f), (255, 0, 0)) for f in ("GIF", "PNG", "WEBP", "MPO")),
    ],
)
def test_every_kind_of_picture_keeps_its_colours(make, wanted):
    stored = clean(make())
    assert opened(stored).n_frames == 1 and is_near(opened(stored).getpixel((0, 0)), wanted)
    assert carried(stored) == stored


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_a_picture_that_is_shrunk_is_still_turned_upright(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert opened(clean(saved(Image.new("RGB", (4096, 64)), format, exif=exif))).size == (32, 2048)


def test_a_colour_profile_is_applied_and_dropped():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ")
    stored = opened(clean(saved(Image.new("RGB", (20, 20), "red"), icc_profile=swapped)))
    assert is_near(stored.getpixel((0, 0)), (0, 0, 255)) and not stored.info.get("icc_profile")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "not a PNG"),
        (b"Dear diary", "not a PNG"),
        (plain()[:-40], "damaged"),
        (saved(Image.new("RGB", (9, 9)), "TIFF"), "not a PNG"),
        (b'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>', "SVG"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(200), "HEIC"),
    ],
    ids=range(6),
)
def test_what_is_no_picture_is_refused_with_the_cause(data, said):
    with pytest.raises(BadPicture, match=said):
        clean(data)


@pytest.mark.parametrize("side", [8001, 100_000])
def test_too_many_pixels_are_refused_before_any_is_decoded(side, monkeypatch):
    header = b"IHDR" + struct.pack(">II", side, side) + plain()[24:29]
    claimed = plain()[:12] + header + struct.pack(">I", zlib.crc32(header)) + plain()[33:]
    monkeypatch.setattr(ImageFile.ImageFile, "load", None)
    with pytest.raises(BadPicture, match="too many pixels"):
        clean(claimed)


def test_too_many_bytes_are_refused():
    with pytest.raises(BadPicture, match="50 MB"):
        clean(plain().ljust(cleaning.LARGEST + 1, b"\0"))


@pytest.mark.parametrize("format", cleaning.FORMATS)
def test_a_damaged_picture_is_cleaned_or_refused_and_nothing_else(format):
    chance, whole = random.Random(9), saved(Image.radial_gradient("L").resize((32, 32)), format)
    for _ in range(40):
        data = bytearray(whole)
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        try:
            assert opened(carried(bytes(data))).format == "WEBP"
        except BadPicture as refusal:
            assert "damaged" in str(refusal) or "pixels" in str(refusal)


def test_a_carried_picture_with_anything_besides_its_pixels_is_cleaned():
    image = Image.new("RGB", (20, 20), "red")
    for data in (saved(image, "WEBP", xmp=b"At home"), saved(image, "WEBP") + b"At home"):
        assert b"At home" in data and b"At home" not in carried(data)
    assert opened(carried(saved(image.resize((4096, 20)), "WEBP"))).width == 2048
