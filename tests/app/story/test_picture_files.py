import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.files import picture_files as pictures
from taleloom.app.story.files.picture_files import read_picture, read_picture_file
from taleloom.backends.system.errors import TaleloomError

RED, BLUE = (220, 30, 30), (30, 30, 220)


def flag(size=(60, 40)):
    """Blue, with a red top left quarter."""
    image = Image.new("RGB", size, BLUE)
    image.paste(RED, (0, 0, size[0] // 2, size[1] // 2))
    return image


def saved(image, kind, **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def shown(data):
    stored = read_picture(data)
    image = Image.open(io.BytesIO(stored.data))
    assert stored.media_type == image.get_format_mimetype()
    assert not image.getexif()
    assert read_picture(stored.data) == stored
    return image


def assert_is_flag(image, size=(60, 40)):
    assert (image.size, image.mode) == (size, "RGB")
    assert np.abs(np.asarray(image, int) - np.asarray(flag(size))).mean() < 6


def png(width, height, depth, colour_type, rows):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    body = zlib.compress(b"".join(b"\0" + row for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")
    )


# How a camera stores an upright scene under each orientation, from the EXIF standard.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_turned_photo_comes_upright_and_without_its_place(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    exif.get_ifd(0x8825)[1] = "N"
    turned = Image.fromarray(STORED[orientation](np.asarray(flag())))
    assert_is_flag(shown(saved(turned, kind, exif=exif, quality=95)))


@pytest.mark.parametrize(
    ("mode", "kind", "options"),
    [
        ("CMYK", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("RGB", "JPEG", {"exif": b"Exif\0\0nonsense"}),
        ("RGB", "JPEG", {"icc_profile": b"nonsense"}),
        ("RGB", "MPO", {"save_all": True, "append_images": [Image.new("RGB", (9, 9))]}),
        ("RGB", "WEBP", {"lossless": True}),
        ("RGBA", "WEBP", {"save_all": True, "append_images": [Image.new("RGBA", (60, 40))]}),
        ("P", "PNG", {}),
    ],
)
def test_each_way_of_saving(mode, kind, options):
    image = flag().quantize() if mode == "P" else flag().convert(mode)
    assert_is_flag(shown(saved(image, kind, quality=95, **options)))


@pytest.mark.parametrize(("colour_type", "channels"), [(0, 1), (2, 3), (4, 2), (6, 4)])
def test_16_bits_are_scaled(colour_type, channels):
    image = shown(png(1, 1, 16, colour_type, [b"\x80\x40" * channels]))
    assert image.convert("RGBA").getpixel((0, 0))[:3] == (128, 128, 128)


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "WEBP"), ("LA", "PNG"), ("P", "PNG")])
def test_transparency_is_kept(mode, kind):
    image = flag().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 10, 10))
    result = shown(saved(image.convert(mode), kind))
    assert [result.getpixel(at)[3] for at in [(2, 2), (30, 30)]] == [0, 255]


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    image = Image.fromarray(np.asarray(flag())[..., ::-1])
    assert_is_flag(shown(saved(image, "PNG", icc_profile=swapped)))


def test_a_large_photo_is_made_smaller():
    assert_is_flag(shown(saved(flag((4200, 2100)), "JPEG")), (2700, 1350))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_file_cut_short_is_refused(kind):
    data = saved(Image.effect_noise((200, 200), 50).convert("RGB"), kind)
    for length in [0, 20, len(data) // 2]:
        with pytest.raises(TaleloomError, match=r"Map\.x is damaged"):
            read_picture(data[:length], "Map.x")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_any_damaged_byte_gives_a_refusal_or_a_picture_that_opens(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    data, refused = saved(flag((16, 12)), kind, exif=exif), 0
    for at in range(min(len(data), 400)):
        try:
            shown(data[:at] + bytes([data[at] ^ 0x11]) + data[at + 1 :]).load()
        except TaleloomError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_an_enormous_picture_is_refused_by_its_header(side):
    with pytest.raises(TaleloomError, match="100 megapixels"):
        read_picture(png(side, side, 8, 2, [b""]))


def test_other_files_are_refused(tmp_path, monkeypatch):
    flag().save(path := tmp_path / "map.png", "GIF")
    with pytest.raises(TaleloomError, match="not a PNG, JPEG or WebP"):
        read_picture_file(path)
    with pytest.raises(TaleloomError, match="cannot be read"):
        read_picture_file(tmp_path)
    monkeypatch.setattr(pictures, "MAX_BYTES", 10)
    with pytest.raises(TaleloomError, match="larger than the limit"):
        read_picture_file(path)


def test_words_without_their_pictures():
    mark = "\U00100001"
    assert without_marks(f"{mark}\nOne {mark}two.\n\n{mark * 2}\n\nThree{mark}\n") == (
        "One two.\n\nThree\n"
    )
