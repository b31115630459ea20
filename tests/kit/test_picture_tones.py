"""Pictures that a plain conversion to RGB leaves blank."""

import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageDraw

from odel.errors import InvalidInput
from odel.pictures import open_picture

SIZE = (200, 60)


def lettering(text="Odel", left=10):
    mask = Image.new("L", SIZE)
    ImageDraw.Draw(mask).text((left, 10), text, 255, font_size=36)
    return mask


INK = np.asarray(lettering()) == 255
PAPER = np.asarray(lettering()) == 0


def saved(picture, image_format, **options):
    file = io.BytesIO()
    picture.save(file, image_format, **options)
    return file.getvalue()


def seen(data):
    return np.asarray(open_picture(data, "it", longest_side=200).convert("L"), int)


def contrast(levels, ink=INK):
    return np.median(levels[ink]) - np.median(levels[PAPER])


def on_nothing(colour, hidden=(0, 0, 0)):
    picture = Image.new("RGBA", SIZE, (*hidden, 0))
    picture.paste(colour, mask=lettering().point(lambda level: 255 * (level > 0)))
    picture.putalpha(lettering())
    return picture


@pytest.mark.parametrize(("image_format", "mode"), [("PNG", "RGBA"), ("PNG", "LA"), ("WEBP", "RGBA"), ("GIF", "RGBA")])
@pytest.mark.parametrize("colour", ["white", "yellow", "black"])
def test_lettering_on_transparency_stands_out(colour, image_format, mode):
    assert abs(contrast(seen(saved(on_nothing(colour).convert(mode), image_format)))) > 200


def test_white_and_black_lettering_side_by_side_both_stand_out():
    picture, second = on_nothing("white"), lettering("ink", left=120)
    picture.paste("black", mask=second)
    levels = seen(saved(picture, "PNG"))
    assert contrast(levels) > 100 > -100 > contrast(levels, np.asarray(second) == 255)


@pytest.mark.parametrize("colour", ["white", "black"])
def test_hidden_colour_changes_nothing(colour):
    plain, *others = (
        seen(saved(on_nothing(colour, hidden), "PNG")) for hidden in [(0, 0, 0), (255, 255, 255), (255, 0, 0)]
    )
    assert all(np.array_equal(plain, other) for other in others)


@pytest.mark.parametrize(
    ("kind", "paper", "ink"),
    [
        ("float32", 0, 1),
        ("float32", 0.001, 0.004),
        ("float32", 0, 6.5),
        ("float32", 300, 4000),
        ("float32", -80, -20),
        ("uint16", 0, 4095),
        ("uint16", 10, 1000),
        ("uint16", 0, 255),
        ("uint16", 30_000, 30_400),
        ("int32", 100_000, 9_000_000),
    ],
)
def test_a_tiff_of_any_depth_and_range_can_be_read(kind, paper, ink):
    levels = np.where(INK, ink, paper).astype(kind)
    levels[0, :2] = [np.nan, np.inf] if kind == "float32" else 65_535
    assert contrast(seen(saved(Image.fromarray(levels), "TIFF"))) > 200


def tiff(pixels, bits, channels, floats=False):
    """Pillow writes neither 12 bits, nor doubles, nor deep colour."""
    tags = {256: SIZE[0], 257: SIZE[1], 258: bits, 262: 1 if channels == 1 else 2, 273: 8, 277: channels}
    tags |= {279: len(pixels), 339: 3 if floats else 1}
    entries = [struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items()]
    return struct.pack("<2sHI", b"II", 42, 8 + len(pixels)) + pixels + b"\x08\0" + b"".join(entries) + bytes(4)


def test_twelve_bits_are_read_packed_and_in_colour():
    packed = np.packbits(np.repeat(INK, 12, axis=1)).tobytes()
    colour = np.repeat(INK * 4095, 3).astype("<u2").tobytes()
    assert min(contrast(seen(tiff(packed, 12, 1))), contrast(seen(tiff(colour, 16, 3)))) > 200


def test_grey_doubles_are_read_and_colour_floats_are_refused_by_name():
    assert contrast(seen(tiff(INK.astype("<f8").tobytes(), 64, 1, floats=True))) > 200
    with pytest.raises(InvalidInput, match="colour in floats"):
        seen(tiff(np.repeat(INK, 3).astype("<f4").tobytes(), 32, 3, floats=True))


def test_the_transparent_level_of_a_16_bit_png_stays_hidden():
    levels = Image.fromarray(np.where(INK, 0, 30_000).astype("uint16"))
    assert set(seen(saved(levels, "PNG", transparency=30_000))[PAPER]) == {255}
