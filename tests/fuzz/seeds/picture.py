"""Tiny pictures of each format and form."""

import struct

from PIL import Image
from samples import encode, noise


def bmp(bits, coding, tables, pixels):
    """4 x 2 pixels. `tables` are its colours or its masks."""
    info = struct.pack("<IiiHHI20x", 40, 4, 2, 1, bits, coding) + tables
    return b"BM" + struct.pack("<I4xI", 14 + len(info) + len(pixels), 14 + len(info)) + info + pixels


def seeds():
    rgb = Image.fromarray(noise(5, 7, 3))
    few = rgb.quantize(4)
    exif = Image.Exif()
    exif[0x0112] = 6
    for picture in rgb, few, rgb.convert("1"), rgb.convert("RGBA"):
        yield encode(picture, "BMP")
        yield encode(picture, "PNG", exif=exif)
    yield encode(rgb.convert("L").convert("I;16"), "PNG", exif=exif)
    yield bmp(8, 1, bytes(range(16)), b"\2\1\0\2\1\0\0\0\0\3\1\2\3\0\0\1")
    yield bmp(4, 2, bytes(range(16)), b"\4\x12\0\0\0\4\x12\x30\0\1")
    yield bmp(16, 3, struct.pack("<III", 0xF800, 0x07E0, 0x001F), bytes(range(16)))
    yield b"BM" + struct.pack("<I4xIIHHHH", 30, 26, 12, 1, 1, 1, 24) + bytes(4)
    yield encode(few, "GIF", transparency=2)
    yield encode(few.resize((17, 17)), "GIF", interlace=True, comment=b"a")
    yield encode(rgb, "WEBP", exif=exif)
    yield encode(rgb.convert("L"), "WEBP", lossless=True)
    yield encode(rgb, "WEBP", save_all=True, append_images=[rgb.rotate(180)])
    yield encode(rgb.convert("L"), "JPEG", progressive=True, exif=exif)
    yield encode(rgb.convert("CMYK"), "JPEG")
