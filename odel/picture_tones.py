"""Bringing a picture into 8 opaque bits without losing what it shows."""

import math
from array import array

from PIL import Image, ImageChops, ImageFilter, ImageMath

# Cameras and scanners store 10, 12 or 14 bits in a field of 16, and few files say which.
_FULL_SCALES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
_SAMPLE_SIZE = (256, 256)
_LIGHT, _DARK = 200, 80
_NOTABLE_SHARE = 0.05


def in_eight_bits(picture: Image.Image) -> Image.Image:
    """For a grey picture of more bits, or of floats. A plain conversion clips at 255, which leaves it blank."""
    levels = picture.convert("F")
    sample = array("f", levels.resize(_SAMPLE_SIZE, Image.Resampling.NEAREST).tobytes())
    black, white = _range_to_show(sorted(filter(math.isfinite, sample)) or [0], is_float=picture.mode == "F")
    scale = 255 / (white - black)
    shown = levels.point(lambda level: level * scale + (0.5 - black * scale)).convert("L")
    if (hidden := shown.info.pop("transparency", None)) is not None:
        shown.putalpha(ImageMath.lambda_eval(lambda of: (of["levels"] != hidden) * 255, levels=levels).convert("L"))
    return shown


def _range_to_show(levels: list[float], *, is_float: bool) -> tuple[float, float]:
    """The usual scale that holds these sorted levels or, if none would show them, their own range."""
    # A sensor's few faulty pixels must not set the scale.
    outliers = len(levels) // 1000
    low, high = levels[outliers], levels[-1 - outliers]
    full = next((scale for scale in [1] * is_float + _FULL_SCALES if high <= scale), high)
    is_legible = low >= 0 and high >= full / 4 and high - low >= full / 32
    return (0, full) if is_legible or low == high else (low, high)


def brightened(picture: Image.Image) -> Image.Image:
    """For 16-bit colour. Pillow keeps the upper 8 bits, which are nearly black if the file uses only 12."""
    brightest = max(level % 256 for level, count in enumerate(picture.histogram()[: 3 * 256]) if count)
    gain = next((gain for gain in (64, 16, 4) if brightest * gain < 256), 1)
    return picture.point([min(255, level * gain) for level in range(256)] * 3 + [*range(256)]) if gain > 1 else picture


def flattened(picture: Image.Image) -> Image.Image:
    """From RGBA: on white, unless part of the picture would vanish into that."""
    return Image.alpha_composite(Image.new("RGBA", picture.size, _background(picture)), picture).convert("RGB")


def _background(picture: Image.Image) -> str:
    """It goes by the outline alone, since only that meets the background. Hidden pixels have no say."""
    alpha = picture.getchannel("A")
    near_a_gap = alpha.point(lambda level: 255 * (level < 128)).filter(ImageFilter.BoxBlur(1))
    outline = ImageChops.darker(near_a_gap, alpha.point(lambda level: 255 * (level >= 32)))
    counts = picture.convert("L").histogram(outline)
    notable = _NOTABLE_SHARE * sum(counts)
    if sum(counts[_LIGHT:]) <= notable:
        return "white"
    return "grey" if sum(counts[:_DARK]) > notable else "black"
