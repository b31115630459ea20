"""Pictures as a model should see them. Needs the `pictures` extra."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pillow_heif
from PIL import Image, ImageFile, ImageOps, TiffImagePlugin, UnidentifiedImageError

from odel.errors import InvalidInput, TooLarge, first_line
from odel.picture_tones import brightened, flattened, in_eight_bits

# The largest phone sensors have 200 megapixels.
MOST_PIXELS = 250_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "HEIF", "AVIF", "TIFF", "BMP")
# A photo can take a gigabyte once decoded.
_decoding = threading.Semaphore(2)

Image.MAX_IMAGE_PIXELS = MOST_PIXELS
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow can unpack grey doubles, which are what NumPy saves by default, but its table of TIFF layouts lacks them.
TiffImagePlugin.OPEN_INFO[TiffImagePlugin.II, 1, (3,), 1, (64,), ()] = ("F", "F;64F")


def open_picture(data: bytes, name: str, *, longest_side: int, page: int = 1) -> Image.Image:
    """Upright, opaque RGB pixels, shrunk to `longest_side` if larger."""
    with _decoding, _opened(data, name) as file:
        if page > 1:
            file.seek(page - 1)
            _check_size(file, name)
        is_deep_colour = file.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in file.tile)
        picture = in_eight_bits(file) if file.mode.startswith(("I", "F")) else file
        if picture.mode not in ("RGB", "L", "CMYK") or picture.has_transparency_data:
            picture = picture.convert("RGBA")
        # Before any other step makes a copy at full size.
        picture.thumbnail((longest_side, longest_side))
        picture = ImageOps.exif_transpose(picture).convert("RGBA")
    return flattened(brightened(picture) if is_deep_colour else picture)


def has_more_frames(data: bytes, name: str) -> bool:
    """Whether `open_picture` leaves out frames or pages. What a camera adds to a JPEG is the same shot again."""
    with _opened(data, name) as picture:
        return picture.format != "MPO" and getattr(picture, "is_animated", False)


def count_pages(data: bytes, name: str) -> int:
    """Scanners and fax machines put many into one TIFF. The frames of other formats are no pages."""
    with _opened(data, name) as picture:
        return picture.n_frames if isinstance(picture, TiffImagePlugin.TiffImageFile) else 1


def size_of(data: bytes, name: str) -> tuple[int, int]:
    with _opened(data, name) as picture:
        return picture.size


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[ImageFile.ImageFile]:
    try:
        picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        _check_size(picture, name)
        yield picture
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    # The HEIF and AVIF decoders raise the last two.
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        cause = _why_unidentified(data) if isinstance(error, UnidentifiedImageError) else first_line(error)
        raise InvalidInput(
            f"{name} cannot be read as a picture: {cause}. Send it again as JPEG, PNG or WebP.",
            code="unreadable_file",
        ) from None


def _check_size(picture: Image.Image, name: str) -> None:
    if picture.width * picture.height > MOST_PIXELS:
        raise _too_large(name)


def _too_large(name: str) -> TooLarge:
    return TooLarge(f"{name} has over {MOST_PIXELS // 10**6} million pixels. Shrink it first.")


def _why_unidentified(data: bytes) -> str:
    if data.startswith(tuple(TiffImagePlugin.PREFIXES)):
        return "it is damaged, or a kind of TIFF that Odel does not read, such as colour in floats or in 32 bits"
    return "it is damaged, or in another format"
