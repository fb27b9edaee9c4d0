"""Turning columns and words into what a network takes."""

import zlib

import numpy as np
import pytest
from binding import hr

TABLE = {"a": np.array([1, 2]), "b": np.array([0.5, np.nan]), "c": np.array([True, False])}


def features(**params):
    return np.array([row["a"] for row in hr.from_arrays(TABLE).map(list(TABLE), hr.to_features(**params))])


@pytest.mark.parametrize(("missing", "becomes"), [(None, np.nan), (9, 9), ([7, 8, 9], 8)])
def test_to_features(missing, becomes):
    expected = np.array([[1, 0.5, 1], [2, becomes, 0]], np.float32)
    np.testing.assert_array_equal(features(missing=missing), expected, strict=True)


def test_to_features_refuses():
    with pytest.raises(hr.Error, match='"missing" has 2 numbers for 3 columns'):
        features(missing=[1, 2])
    with pytest.raises(hr.Error, match="single numbers"):
        list(hr.from_arrays({"a": np.zeros((2, 2))}).map("a", hr.to_features()))


def test_hash_tokens():
    text = "the café the end"
    (row,) = hr.from_items([{"text": text}]).map("text", hr.whitespace_tokenizer(), hr.hash_tokens(1000))
    assert row["text"].tolist() == [zlib.crc32(word.encode()) % 1000 for word in text.split()]
