"""What the table of cases cannot say of the array operators: refusals, variables and draws."""

import math
import re

import numpy as np
import pytest
from binding import hr

ops = hr.ops
X = np.arange(6, dtype=np.float32).reshape(2, 3)
PICTURES = np.zeros((1, 2, 3, 4), np.float32)
KEY = np.int64(5)

REFUSALS = {
    "transpose: axis 0 is given twice": lambda: ops.transpose(X, perm=[0, -2]),
    "transpose: perm names 1 axes": lambda: ops.transpose(X, perm=[0]),
    "a size of 3 from 1 does not fit in axis 1 of [2, 3]": lambda: ops.slice(X, begin=[0, 1], size=[1, 3]),
    "a size of -1 from -3 does not fit": lambda: ops.slice(X, begin=-3, size=-1),
    "begin has 2 numbers, but size has 1": lambda: ops.slice(X, begin=[0, 0], size=1),
    "begin has 3 numbers, but the input is": lambda: ops.strided_slice(X, begin=[0] * 3, end=[1] * 3),
    "the stride of axis 0 is 0": lambda: ops.strided_slice(X, begin=0, end=1, strides=0),
    "value 1 is float32 [3, 2], which must differ": lambda: ops.concat([X, X.T]),
    "value 1 is int32 [2, 3]": lambda: ops.concat([X, X.astype(np.int32)]),
    "pack: a value is float32 [1, 3]": lambda: ops.pack([X, X[:1]]),
    "does not divide into 2 equal parts": lambda: ops.split(X, axis=1, parts=2),
    "the sizes do not add up": lambda: ops.split(X, sizes=[1, 2]),
    "give either parts or sizes": lambda: ops.split(X),
    "parts is 3, expected the length of axis 0": lambda: ops.unpack(X, parts=3),
    "paddings has 3 numbers": lambda: ops.pad(X, paddings=[1, 1, 1]),
    "too short for a border of 3 in the mode reflect": lambda: ops.pad(X, paddings=[0, 3], mode="reflect"),
    "uint8 cannot hold 256": lambda: ops.pad(X.astype(np.uint8), paddings=[1, 1], value=256),
    "gather: element 1 of the indices is 2, outside an axis of length 2": lambda: ops.gather(
        X, np.int8([0, 2])
    ),
    "element 0 of the indices is -1": lambda: ops.gather(X, np.int64([-1])),
    "gather: the list of indices is float32": lambda: ops.gather(X, X),
    "would have 9 axes": lambda: ops.gather(X, np.zeros((1,) * 8, np.int32)),
    "gather_nd: element 1 of the indices is 3": lambda: ops.gather_nd(X, np.int32([[0, 3]])),
    "must hold a position in [2, 3]": lambda: ops.gather_nd(X, np.int32([0, 0, 0])),
    "one_hot: element 0 of the indices is 4": lambda: ops.one_hot(np.int32([4]), depth=4),
    "sum: element 1 of the indices is 5": lambda: ops.unsorted_segment_sum(X, np.int32([0, 5]), segments=5),
    "does not begin with the axes of": lambda: ops.unsorted_segment_min(X, np.int32([0]), segments=5),
    "updates is float32 [2, 3], expected float32 [1, 3]": lambda: ops.scatter_nd(
        np.int32([[0]]), X, shape=[4, 3]
    ),
    "has no axis to index": lambda: ops.scatter_update(hr.Variable(1.0), np.int32(0), 2.0),
    "too short to give 4 of its elements": lambda: ops.top_k(X, k=4),
    "too short to give 1 of its elements": lambda: ops.argmax(X[:, :0]),
    "the permutation holds 1 twice": lambda: ops.invert_permutation(np.int32([1, 1, 0])),
    "axis 0 of [2, 3] does not have a length of 1": lambda: ops.squeeze(X, axis=0),
    "expand_dims: there is no axis 3": lambda: ops.expand_dims(X, axis=3),
    "the two halves of the shape [2, 3]": lambda: ops.diag_part(X),
    "axis 2 of [1, 2, 3, 4] is not a multiple of 2": lambda: ops.space_to_depth(PICTURES, block_size=2),
    "axis 0 of [1, 2, 3, 4] is not a multiple of 4": lambda: ops.batch_to_space(PICTURES, block_size=2),
    "the crops exceed axis 2": lambda: ops.batch_to_space(PICTURES, block_size=1, crops=[2, 2, 0, 0]),
    "with a pixel or more": lambda: ops.resize_bilinear(X[:0], size=2),
    "cum_sum: the input is bool": lambda: ops.cum_sum(X > 1, axis=0),
    "[2, 1] does not broadcast to [3]": lambda: ops.clip_by_norm(X[0], X[:, :1]),
    "the key is int32": lambda: ops.random_normal(np.int32(1), shape=2),
    "must be below high": lambda: ops.random_uniform(KEY, shape=2, low=1),
    "psnr: b is float32 [1, 1, 3, 4]": lambda: ops.psnr(PICTURES, PICTURES[:, :1]),
    "ssim: ": lambda: ops.ssim(PICTURES, PICTURES),
    "expected floats [boxes, 4]": lambda: ops.iou(X, X),
    "region 0 names picture 1, in a batch of 1": lambda: ops.roi_align(PICTURES, [[1.0, 0, 0, 1, 1]], size=2),
    "region 0 has a corner at nan": lambda: ops.roi_align(PICTURES, [[0, 0, np.nan, 1, 1]], size=2),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_gives_its_cause(message):
    with pytest.raises(hr.Error, match=re.escape(message)):
        REFUSALS[message]()


def test_a_compiled_function_checks_its_indices_at_every_run():
    lookup = hr.jit(lambda indices: ops.gather(X, indices))
    assert lookup(np.int32([1])).numpy().tolist() == [[3, 4, 5]]
    with pytest.raises(hr.Error, match="indices is 7, outside an axis of length 2"):
        lookup(np.int32([7]))


def test_random_transposes_match_numpy():
    rng = np.random.default_rng(3)
    with hr.Device(2):
        for _ in range(300):
            rank = rng.integers(1, 6)
            shape = rng.choice([1, 2, 3, 5, 33, 70][: 6 if rank < 4 else 4], rank)
            x = rng.integers(0, 255, shape).astype(rng.choice(["uint8", "float16", "float32", "int64"]))
            perm = rng.permutation(rank)
            np.testing.assert_array_equal(ops.transpose(x, perm=perm), x.transpose(perm), strict=True)


def test_what_moves_nothing_needs_no_kernel():
    def shuffle(x):
        return ops.exp(ops.transpose(ops.slice(x, begin=0, size=-1), perm=[1, 0, 2]))

    compiled = hr.jit(shuffle)
    assert "permute" in compiled.text(PICTURES[0])
    assert not re.search("permute|extract", compiled.text(PICTURES[0, :1]))


@pytest.mark.parametrize("wrap", [lambda function: function, hr.jit], ids=["eager", "compiled"])
def test_scatter_updates_change_the_variable_and_the_last_update_counts(wrap):
    table = hr.Variable(X)
    wrap(lambda rows: ops.scatter_update(table, np.int32([1, 1]), rows))(-X)
    assert table.numpy().tolist() == [[0, 1, 2], [-3, -4, -5]]
    wrap(lambda values: ops.scatter_nd_update(table, np.int32([[0, 2], [1, 0]]), values))(np.float32([8, 9]))
    assert table.numpy().tolist() == [[0, 1, 8], [9, -4, -5]]
    wrap(lambda indices: ops.scatter_update(table, indices, table))(np.int32([1, 0]))
    assert table.numpy().tolist() == [[9, -4, -5], [0, 1, 8]]


def test_a_bad_index_leaves_the_variable_as_it_was():
    table = hr.Variable(X)
    with pytest.raises(hr.Error, match="element 1 of the indices is 2"):
        ops.scatter_update(table, np.int32([0, 2]), -X)
    np.testing.assert_array_equal(table, X)


def test_only_the_update_that_counts_gets_a_gradient():
    table = hr.Variable(X)

    def total(rows):
        ops.assign(table, rows)
        return (ops.scatter_update(table, np.int32([0, 0]), 10 * rows) * (X + 1)).sum()

    # Row 0 ends as 10 * rows[1], and row 1 stays rows[1].
    assert hr.grad(total)(X).numpy().tolist() == [[0, 0, 0], [14, 25, 36]]


def uniform_draws(key, stream, position):
    """SplitMix64, keyed as core/random.h says."""

    def advance(state):
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        value = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
        return state, value ^ value >> 31

    state = 0
    for part in key, stream, 8 << 24, position:
        _, state = advance(state ^ part)
    while True:
        state, value = advance(state)
        yield (value >> 11) / 2**53


def normal_draws(*place):
    draws = uniform_draws(*place)
    while True:
        yield math.sqrt(-2 * math.log(1 - next(draws))) * math.cos(2 * math.pi * next(draws))


def test_draws_are_pinned_by_key_stream_and_position():
    places = [(5, 3, position) for position in range(100)]
    uniform = [2 * next(uniform_draws(*place)) - 3 for place in places]
    normal = [1 + 2 * next(normal_draws(*place)) for place in places]
    truncated = [1 + 2 * next(x for x in normal_draws(*place) if abs(x) <= 2) for place in places]
    assert normal != truncated
    for op, params, want in [
        (ops.random_uniform, {"low": -3, "high": -1}, uniform),
        (ops.random_normal, {"mean": 1, "std": 2}, normal),
        (ops.truncated_normal, {"mean": 1, "std": 2}, truncated),
    ]:
        np.testing.assert_allclose(op(KEY, shape=100, stream=3, **params), want, 1e-6)


@pytest.mark.parametrize(
    ("op", "mean", "std"),
    [("random_uniform", 0.5, 12**-0.5), ("random_normal", 0, 1), ("truncated_normal", 0, 0.87963)],
)
def test_draws_have_their_moments_at_any_thread_count(op, mean, std):
    with hr.Device(1):
        draws = getattr(ops, op)(KEY, shape=[200, 200]).numpy()
    with hr.Device(3):
        np.testing.assert_array_equal(getattr(ops, op)(KEY, shape=[200, 200]), draws)
    assert (draws.mean(), draws.std()) == pytest.approx((mean, std), abs=0.02)


def test_a_uniform_draw_is_never_rounded_up_to_its_bound():
    assert set(ops.random_uniform(KEY, shape=50, low=2**24, high=2**24 + 2).numpy()) == {2**24}


def test_a_choice_is_distinct_true_and_even():
    allowed = np.array([[True, False, True], [True, True, False]])
    choose = hr.jit(lambda key: ops.random_choice_with_mask(allowed, key, count=2))
    counts = np.zeros(allowed.shape)
    for key in np.arange(400):
        positions, mask = choose(key)
        assert mask.numpy().all()
        counts[tuple(positions.numpy().T)] += 1  # a repeated position would count once
    assert counts.sum() == 800
    assert not counts[~allowed].any()
    assert abs(counts[allowed] - 200).max() < 40


def test_a_choice_masks_what_is_missing():
    positions, mask = ops.random_choice_with_mask(np.array([False, True, True]), KEY, count=4)
    assert mask.numpy().tolist() == [True, True, False, False]
    assert positions.numpy().tolist() in ([[1], [2], [0], [0]], [[2], [1], [0], [0]])


def test_types_and_shapes_are_known_while_a_graph_is_built():
    seen = []

    def look(x):
        y = ops.argmax(ops.concat([x, x]), axis=1, keep_dims=True)
        seen.append((isinstance(y, hr.Tensor), y.dtype, y.shape, y.ndim, y.size))
        return y

    hr.jit(look)(X)
    assert seen == [(True, "int64", (4, 1), 2, 4)]


def test_numbers_and_tuples_become_constants():
    shifted = hr.jit(
        lambda x: x + hr.Tensor((1, 2, 3), "float32") * hr.Tensor(2.9, "int32").astype("float32")
    )
    assert shifted(X).numpy().tolist() == [[2, 5, 8], [5, 8, 11]]
