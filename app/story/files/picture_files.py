"""Reads a picture as a camera or a phone saved it, and makes it fit to keep in a story."""

import io
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from taleloom.app.story.content.pictures import StoredPicture
from taleloom.backends.system.errors import TaleloomError

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ["PNG", "JPEG", "WEBP"]
MAX_BYTES = 128 * 2**20
MAX_PIXELS = 100_000_000
MAX_JPEG_PIXELS = 250_000_000  # a JPEG is decoded at a fraction of its size
LONGEST_EDGE = 2700  # which fills nine inches at 300 dots an inch
JPEG_QUALITY = 92
# All that a file may say of itself and still be kept byte for byte.
PLAIN_FACTS = {"jfif", "jfif_version", "jfif_unit", "jfif_density", "dpi", "srgb", "gamma"}


def read_picture_file(path: Path) -> StoredPicture:
    """Reads a picture from a file, and makes it fit to keep in a story."""
    try:
        with path.open("rb") as file:
            return read_picture(file.read(MAX_BYTES + 1), path.name)
    except OSError as error:
        raise TaleloomError(f"{path} cannot be read: {error.strerror}.") from error


def read_picture(data: bytes, name: str = "The picture") -> StoredPicture:
    """Makes a picture's bytes fit to keep: an upright 8-bit sRGB PNG or JPEG of modest size.

    The camera's notes of where it was are dropped. Reading the result again gives the same bytes.
    """
    from PIL import Image, UnidentifiedImageError

    if len(data) > MAX_BYTES:
        raise TaleloomError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MiB.")
    Image.MAX_IMAGE_PIXELS = MAX_JPEG_PIXELS  # Pillow's own limit is below a phone's 200 megapixels
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=FORMATS)
            is_jpeg = image.format in {"JPEG", "MPO"}
            if image.width * image.height > (MAX_JPEG_PIXELS if is_jpeg else MAX_PIXELS):
                raise Image.DecompressionBombError
            return _stored(image, data, is_jpeg)
    except Image.DecompressionBombError:
        raise TaleloomError(
            f"{name} is too large. The limit is {MAX_PIXELS // 10**6} megapixels, "
            f"or {MAX_JPEG_PIXELS // 10**6} for a JPEG."
        ) from None
    except UnidentifiedImageError:
        raise TaleloomError(
            f"{name} is damaged, or is not a PNG, JPEG or WebP picture. Save it as one of those."
        ) from None
    except Exception as error:  # Pillow reports damage with errors of every kind
        raise TaleloomError(f"{name} is damaged or cut short. Copy it again.") from error


def _stored(image: "Image", data: bytes, is_jpeg: bool) -> StoredPicture:
    """Turns, shrinks and encodes an opened picture, unless its bytes can be kept as they are."""
    from PIL import ImageOps

    scale = min(1, LONGEST_EDGE / max(image.size))
    width = max(1, round(image.width * scale))
    height = max(1, round(image.height * scale))
    image.draft(None, (width, height))
    image.load()
    is_plain = image.mode in {"RGB", "RGBA"} and image.info.keys() <= PLAIN_FACTS
    if is_plain and scale == 1 and image.format in {"PNG", "JPEG"}:
        return StoredPicture(f"image/{image.format.lower()}", data)
    is_photo = is_jpeg or (image.format == "WEBP" and b"VP8L" not in data[:4096])
    with suppress(Exception):  # damaged notes are no reason to refuse the picture
        ImageOps.exif_transpose(image, in_place=True)
    image = _in_srgb(image)
    image.thumbnail((LONGEST_EDGE, LONGEST_EDGE))
    image.info = {}
    kind = "jpeg" if is_photo and image.mode == "RGB" else "png"
    out = io.BytesIO()
    image.save(out, kind, quality=JPEG_QUALITY, compress_level=3)
    return StoredPicture(f"image/{kind}", out.getvalue())


def _in_srgb(image: "Image") -> "Image":
    """Converts a picture to sRGB: as RGB, or as RGBA if any of it is transparent."""
    from PIL import Image, ImageCms

    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip instead of scaling
        levels = np.asarray(image)
        planes = [levels >> 8, np.where(levels == image.info.get("transparency"), 0, 255)]
        image = Image.merge("LA", [Image.fromarray(plane.astype(np.uint8)) for plane in planes])
    if image.has_transparency_data:
        image = image.convert("RGBA")
    has_alpha = image.mode == "RGBA" and np.asarray(image.getchannel("A")).min() < 255
    mode = "RGBA" if has_alpha else "RGB"
    if image.mode != "CMYK":
        image = image.convert(mode)
    if profile:
        with suppress(ImageCms.PyCMSError):
            own = io.BytesIO(profile)
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, own, srgb, outputMode=mode) or image
    return image.convert(mode)
