import io
import struct

import numpy as np
import pytest
from command import failure, pipeline, run, transforms
from PIL import Image, ImageOps
from samples import assert_same, encode, noise, outputs, picture_folder, scene

DECODE = transforms("decode")
MASK = transforms({"op": "decode", "mode": "mask"})


def opened(file):
    return Image.open(io.BytesIO(file))


def with_palette(indices):
    picture = Image.fromarray(indices)
    picture.putpalette(noise(768).tobytes())
    return picture


def bmp(width, height, bits, coding, pixels):
    palette = noise(4 << bits).tobytes()
    header = struct.pack("<IiiHHI20x", 40, width, height, 1, bits, coding)
    return struct.pack("<2s8xI", b"BM", 54 + len(palette)) + header + palette + bytes(pixels)


# From the bottom: two pairs and a half; three as they are; a jump over two, then two more.
RUNS = bmp(5, 3, 4, 2, [5, 0x12, 0, 0, 0, 3, 0x34, 0x50, 0, 0, 0, 2, 2, 0, 2, 0x67, 0, 1])


def test_run_lengths_of_a_bmp(tmp_path):
    want = np.array([[0, 0, 6, 7, 0], [3, 4, 5, 0, 0], [1, 2, 1, 2, 1]], np.uint16)
    assert_same(outputs(picture_folder(tmp_path, [RUNS]), MASK), [want])


def test_an_animation_gives_its_first_frame(tmp_path):
    later = {"save_all": True, "append_images": [Image.fromarray(noise(20, 30, 3))]}
    files = [encode(scene(20, 30), format, **later) for format in ("GIF", "WEBP")]
    assert [opened(file).n_frames for file in files] == [2, 2]
    want = [np.asarray(opened(file).convert("RGB")) for file in files]
    assert_same(outputs(picture_folder(tmp_path, files), DECODE), want)


def test_a_gif_frame_lies_on_its_screen(tmp_path):
    file = bytearray(encode(with_palette(noise(4, 5)), "GIF", optimize=False, transparency=9))
    frame = file.index(b"," + struct.pack("<4H", 0, 0, 5, 4))
    struct.pack_into("<2H", file, 6, 9, 5)
    struct.pack_into("<2H", file, frame + 1, 2, 3)
    want = np.full((7, 9), 9, np.uint16)
    want[3:, 2:7] = noise(4, 5)
    assert_same(outputs(picture_folder(tmp_path, [bytes(file)]), MASK), [want])


def test_masks_keep_their_numbers(tmp_path):
    numbers = noise(13, 21)
    wide = numbers.astype(np.uint16) * 256 + noise(13, 21, seed=1)
    cases = [
        (encode(with_palette(numbers), transparency=3), numbers),
        (encode(with_palette(numbers % 4), bits=2), numbers % 4),
        (encode(numbers), numbers),
        (encode(numbers > 99), numbers > 99),
        (encode(np.dstack([numbers, ~numbers])), numbers),
        (encode(wide), wide),
        (encode(with_palette(numbers), "BMP"), numbers),
        (encode(with_palette(numbers), "GIF", optimize=False), numbers),
        (encode(numbers, "WEBP", lossless=True), numbers),
        (encode(np.full((8, 8), 7, np.uint8), "JPEG", quality=100), np.full((8, 8), 7)),
    ]
    got = outputs(picture_folder(tmp_path, [file for file, _ in cases]), MASK)
    assert_same(got, [want.astype(np.uint16) for _, want in cases])


def test_a_mask_is_turned_as_its_picture_is(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    masks = [noise(5, 8), noise(5, 8).astype(np.uint16) * 201]
    picture_folder(tmp_path, [encode(mask, exif=exif) for mask in masks])
    assert_same(outputs(tmp_path, MASK), [np.rot90(mask, -1).astype(np.uint16) for mask in masks])
    stored = outputs(tmp_path, transforms({"op": "decode", "mode": "mask", "apply_exif": False}))
    assert_same(stored, [mask.astype(np.uint16) for mask in masks])


@pytest.mark.parametrize("format", ["PNG", "JPEG", "BMP", "WEBP"])
def test_a_colour_picture_is_no_mask(tmp_path, format):
    file = pipeline(
        tmp_path / "p.json", picture_folder(tmp_path / "set", [encode(scene(9, 9), format)]), MASK
    )
    assert "stored in colour, so it has no class numbers" in failure("cat", file)


def test_grey_is_pillows_and_can_be_cropped(tmp_path):
    files = [encode(noise(20, 31, 3), format) for format in ("JPEG", "PNG", "GIF")]
    steps = transforms({"op": "decode", "mode": "gray"}, {"op": "random_horizontal_flip", "prob": 1})
    want = [
        np.asarray(ImageOps.mirror(opened(file).convert("RGB").convert("L")))[..., None] for file in files
    ]
    assert_same(outputs(picture_folder(tmp_path, files), steps), want)


WHOLE = {name: encode(scene(12, 12), name) for name in ("BMP", "GIF", "WebP")}
HUGE_GIF = WHOLE["GIF"][:6] + b"\xff" * 4 + WHOLE["GIF"][10:]
REFUSED = {
    **{f"cut {name}": (file[:-20], f"damaged {name}: the file is cut off") for name, file in WHOLE.items()},
    "cut runs": (RUNS[:-8], "damaged BMP: the file is cut off"),
    "long run": (bmp(5, 3, 8, 1, [9, 1, 0, 1]), "a run goes past the end of its row"),
    "JPEG in a BMP": (bmp(5, 3, 8, 4, bytes(99)), "a BMP of 8 bits with compression 4 cannot be decoded"),
    "huge BMP": (bmp(60000, 60000, 8, 1, [0, 1]), "60000"),
    "huge GIF": (HUGE_GIF, "65535"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_refused(tmp_path, case):
    contents, words = REFUSED[case]
    assert words in failure("verify", picture_folder(tmp_path, [contents])).replace(str(tmp_path), "")


def test_changed_bytes_give_a_picture_or_a_bad_row(tmp_path):
    rng = np.random.default_rng(0)
    files = []
    for whole in [*WHOLE.values(), RUNS] * 60:
        file = bytearray(whole)
        file[rng.integers(len(file))] ^= 1 << rng.integers(4)
        files.append(bytes(file[: rng.choice([len(file), rng.integers(len(file))])]))
    result = run("verify", picture_folder(tmp_path, files), status=1)
    assert "of 240 rows are bad" in result.stderr
