"""The modes that follow OpenCV, on values worked by hand. tests/conformance/mindspore has the real thing."""

import numpy as np
import pytest
from command import transforms
from samples import noise, outputs, picture_folder


def changed(folder, picture, op, **keys):
    (result,) = outputs(
        picture_folder(folder, [np.array(picture, np.uint8)]), transforms("decode", {"op": op, **keys})
    )
    return result


@pytest.mark.parametrize(
    ("op", "keys", "row", "want"),
    [
        ("resize", {"size": [1, 2], "interpolation": "opencv_nearest"}, [1, 2, 3, 4], [1, 3]),
        ("resize", {"size": [1, 1], "interpolation": "opencv_bilinear"}, [200, 10, 30, 200], [20]),
        # Halfway, the weights are -3, 19, 19 and -3 over 32.
        ("resize", {"size": [1, 1], "interpolation": "opencv_bicubic"}, [32, 64, 96, 0], [92]),
        ("resize", {"size": [1, 2], "interpolation": "opencv_area"}, [30, 60, 90], [40, 80]),
        ("resize", {"size": [1, 3], "interpolation": "opencv_area"}, [30, 60], [30, 45, 60]),
        (
            "affine",
            {"translate": [0.5, 0], "relative": True, "resample": "opencv_nearest"},
            [1, 2, 3, 4],
            [0, 0, 1, 2],
        ),
        # The outline is blended with the fill.
        (
            "affine",
            {"translate": [0.5, 0], "resample": "opencv_bilinear", "fill_value": 20},
            [100, 50],
            [60, 75],
        ),
        ("affine", {"translate": [0.5, 0], "resample": "opencv_bicubic"}, [64, 96], [29, 95]),
        ("center_crop", {"size": [1, 1], "round_to_even": True}, [1, 2, 3, 4], [3]),
        ("center_crop", {"size": [1, 1], "round_to_even": True}, [1, 2], [1]),
        ("equalize", {"opencv": True}, [5, 5, 6, 7, 9], [0, 0, 85, 170, 255]),
        ("equalize", {"opencv": True}, [5, 5], [5, 5]),
    ],
)
def test_grey_rows(tmp_path, op, keys, row, want):
    assert changed(tmp_path, [row], op, **keys)[0, :, 0].tolist() == want


def test_colours(tmp_path):
    # 25 steps of 255 are 25 * 6 levels of green.
    assert changed(tmp_path, [[[255, 0, 0]]], "adjust_hue", hue_factor=0.1, opencv=True).tolist() == [
        [[255, 150, 0]]
    ]
    # The grey is 30, and 65.5 is rounded where Pillow would cut it off.
    duller = changed(tmp_path, [[[101, 0, 0]]], "adjust_saturation", saturation_factor=0.5, opencv=True)
    assert duller.tolist() == [[[66, 15, 15]]]


def test_sizes(tmp_path):
    picture = noise(112, 117, 3)
    assert changed(tmp_path, picture, "resize", size=224, interpolation="opencv_bilinear").shape == (
        224,
        233,
        3,
    )
    turned = changed(tmp_path, picture, "rotate", degrees=90, expand=True, resample="opencv_bilinear")
    np.testing.assert_array_equal(turned, np.rot90(picture))
    # (112 + 117) / sqrt(2) = 161.9
    assert changed(tmp_path, picture, "rotate", degrees=45, expand=True, resample="opencv_nearest").shape == (
        162,
        162,
        3,
    )


@pytest.mark.parametrize("interpolation", ["opencv_nearest", "opencv_bicubic", "opencv_area"])
def test_a_crop_is_resized_without_its_surroundings(tmp_path, interpolation):
    framed = np.pad(np.full((5, 7), 99, np.uint8), 2)
    crop = {"op": "crop", "coordinates": [2, 2], "size": [5, 7]}
    for size in ([1, 1], [3, 20], [17, 9]):
        resize = {"op": "resize", "size": size, "interpolation": interpolation}
        (result,) = outputs(picture_folder(tmp_path, [framed]), transforms("decode", crop, resize))
        np.testing.assert_array_equal(result, np.full((*size, 3), 99, np.uint8), strict=True)
