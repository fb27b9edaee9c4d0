"""Tensor's indexing and transposing, against NumPy's."""

import numpy as np
import pytest
from binding import hr

X = np.arange(120, dtype=np.float32).reshape(4, 5, 6)


def random_key(rng):
    def bound():
        return None if rng.random() < 0.4 else int(rng.integers(-8, 8))

    def item():
        if rng.random() < 0.3:
            return int(rng.integers(-4, 4))
        return slice(bound(), bound(), [None, 2, -1, -3, 10**30][rng.integers(5)])

    key = [item() for _ in range(rng.integers(4))]
    if key and rng.random() < 0.5:
        key[rng.integers(len(key))] = rng.integers(-4, 4, [(), (3,), (2, 1)][rng.integers(3)])
    for extra in None, None, ...:
        if rng.random() < 0.3:
            key.insert(rng.integers(len(key) + 1), extra)
    return tuple(key)


def test_random_keys_give_what_numpy_does():
    rng = np.random.default_rng(1)
    for key in (random_key(rng) for _ in range(600)):
        np.testing.assert_array_equal(hr.Tensor(X)[key].numpy(), X[key], str(key), strict=True)


def test_a_list_or_a_scalar_is_indexed_too():
    assert hr.Tensor(X)[[1, -1], 0, 0].numpy().tolist() == [30, 90]
    assert hr.Tensor(X)[[]].shape == (0, 5, 6)
    assert hr.Tensor(2.0)[None].numpy().tolist() == [2]


def test_a_compiled_gradient_adds_up_repeated_indices():
    slope = hr.jit(hr.grad(lambda x, rows: x[rows, 1:].sum()))
    assert slope(X[0, :3, :2], np.int32([2, 0, -1])).numpy().tolist() == [[0, 1], [0, 0], [0, 2]]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (4, "index 4 is outside axis 0, whose length is 4"),
        ((..., -7), "index -7 is outside axis 2"),
        ((0, 0, 0, 0), "4 indices are too many for 3 axes"),
        ((..., ...), "only one ..."),
        (([0], [0]), "only one array"),
        (X > 1, "not bool"),
        (True, "not bool"),
        (1.0, "not float32"),
    ],
)
def test_a_bad_key_is_an_index_error(key, message):
    with pytest.raises(IndexError, match=message):
        hr.Tensor(X)[key]


def test_an_array_with_a_bad_index_names_it():
    with pytest.raises(hr.Error, match="element 1 of the indices is -5, outside an axis of length 4"):
        hr.Tensor(X)[[0, -5]]


def test_iterating_gives_the_rows():
    assert [row.numpy().tolist() for row in hr.Tensor(X)] == X.tolist()
    with pytest.raises(TypeError, match="no length"):
        iter(hr.Tensor(1.0))


def test_transposing_follows_numpy():
    np.testing.assert_array_equal(hr.Tensor(X).T, X.T)
    np.testing.assert_array_equal(hr.Tensor(X).transpose(1, 0, -1), X.transpose(1, 0, 2))
    np.testing.assert_array_equal(hr.Tensor(X).transpose((2, 0, 1)), X.transpose(2, 0, 1))
