"""What the operators on matrices and sequences refuse, and what they make of extreme inputs."""

import numpy as np
import pytest
from binding import hr

KEY = np.int64(1)
Q = 2, 3, 4
LSTM = [(2, 3, 5), (2, 4), (2, 4), (16, 5), (16, 4), (16,)]
TARGETS, TIMES, LENGTHS = np.int32([[1, 2], [3, 0]]), np.int32([3, 3]), np.int32([2, 1])


@pytest.mark.parametrize(
    ("op", "inputs", "params", "words"),
    [
        ("matmul", [(2, 3, 4), (3, 4, 5)], {}, r"cannot multiply \[2, 3, 4\] by \[3, 4, 5\]"),
        ("matmul", [(4,), (4, 5)], {}, "the left factor is float32 .4., expected float32 with 2 axes"),
        ("matmul", [(2, 2), np.ones((2, 2), np.float16)], {}, "the right factor is float16"),
        ("dense", [Q, (5, 3)], {}, r"the input \[2, 3, 4\] and the weight \[5, 3\] differ"),
        ("dense", [Q, (5, 4), (1,)], {}, r"the bias is float32 \[1\], expected float32 \[5\]"),
        ("softmax", [Q], {"axis": 3}, "there is no axis 3"),
        ("layer_norm", [Q, (3,)], {}, r"the weight is float32 \[3\], expected float32 \[4\]"),
        ("layer_norm", [Q], {"axes": 4}, "with 4 axes"),
        ("group_norm", [Q], {"groups": 2}, "does not divide into 2 groups"),
        ("dropout", [Q, (1,)], {}, "the key is float32"),
        ("dropout", [Q, KEY], {"rate": 1.5}, "rate"),
        ("attention", [Q, Q, Q], {"heads": 3}, "do not divide among 3 heads"),
        ("attention", [Q, (2, 5, 4), Q], {}, r"v is float32 \[2, 3, 4\], expected float32 \[2, 5, 4\]"),
        ("attention", [Q, Q, Q, (2, 3, 3)], {}, r"does not broadcast to the scores \[2, 1, 3, 3\]"),
        ("attention", [Q, Q, Q, np.int32([1])], {}, "the mask is int32"),
        ("lstm", [*LSTM[:4], (16, 5)], {}, r"weight_hh is float32 \[16, 5\], expected float32 \[16, 4\]"),
        ("lstm", [*LSTM[:3], (15, 5), (15, 4)], {}, "weight_ih has 15 rows"),
        ("lstm", [LSTM[0], (1, 4), *LSTM[2:]], {}, "h0 is"),
        ("lstm", [*LSTM, np.int32([3])], {}, r"lengths is int32 \[1\]"),
        ("lstm", [*LSTM, np.int32([3, 4])], {}, "sequence 1 has the length 4, expected 0 to 3"),
        ("lstm", [*LSTM, np.int32([-1, 2])], {}, "sequence 0 has the length -1"),
        ("mse_loss", [(3,), (3, 1)], {}, r"the target is float32 \[3, 1\], expected float32 \[3\]"),
        ("softmax_cross_entropy", [(2, 3), np.int64([0, -100])], {}, "sample 1 has the label -100"),
        ("softmax_cross_entropy", [(2, 3), (2, 3)], {"ignore_index": 0}, "needs integer labels"),
        ("ctc_loss", [Q, TARGETS, TIMES[:1], LENGTHS], {}, "input_lengths .1. and the logits"),
        ("ctc_loss", [Q, TARGETS, TIMES, LENGTHS], {"blank": 4}, "the blank 4 is no class"),
        ("ctc_loss", [Q, TARGETS, TIMES + 1, LENGTHS], {}, "sequence 0 has the input length 4"),
        ("ctc_loss", [Q, TARGETS, TIMES, -LENGTHS], {}, "sequence 0 has the target length -2"),
        ("ctc_loss", [Q, TARGETS + 1, TIMES, LENGTHS], {}, "sequence 1 has the label 4"),
        ("ctc_loss", [Q, TARGETS, TIMES, LENGTHS], {"blank": 2}, "the label 2, .* without the blank 2"),
    ],
)
def test_misfits_are_named(op, inputs, params, words):
    arrays = [np.ones(item, np.float32) if isinstance(item, tuple) else item for item in inputs]
    with pytest.raises(hr.Error, match=words):
        getattr(hr.ops, op)(*arrays, **params)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: hr.ops.ctc_loss(x, TARGETS, TIMES, LENGTHS),
        lambda x: hr.ops.lstm(x, *(np.ones(shape, np.float32) for shape in [(2, 1), (2, 1), (4, 4), (4, 1)]))[
            0
        ],
    ],
)
def test_a_second_gradient_that_is_missing_is_an_error(function):
    gradient = hr.grad(lambda x: function(x).sum())
    with pytest.raises(hr.Error, match="has no gradient"):
        hr.grad(lambda x: gradient(x).sum())(np.ones(Q, np.float32))


@pytest.mark.parametrize("kernels", ["fastest", "portable", "reference"])
@pytest.mark.parametrize("position", [0, 8, 18])
def test_nan_is_never_lost(kernels, position):
    x, weight = np.zeros((1, 1, 19), np.float32), np.ones((76, 19), np.float32)
    ones = np.ones_like(x)
    x[..., position] = np.nan
    with hr.Device(1, kernels):
        results = [
            hr.ops.softmax(x),
            hr.ops.layer_norm(x),
            hr.ops.attention(x, ones, ones, np.bool_([True])),
            hr.ops.softmax_cross_entropy(x, np.int32([[1]])),
            hr.ops.ctc_loss(x, TARGETS[:1], np.int32([1]), np.int32([1]), zero_infinity=True),
            *hr.ops.lstm(x, ones[0], ones[0], weight, weight),
            hr.jit(lambda x: hr.ops.gelu(hr.ops.dense(x, weight)))(x),
        ]
    assert [np.isnan(result.numpy()).all() for result in results] == [True] * len(results)


def test_the_mean_of_rows_that_are_all_ignored_is_zero():
    def loss(logits):
        return hr.ops.softmax_cross_entropy(logits, np.int32([7, 7]), ignore_index=7)

    value, gradient = hr.value_and_grad(loss)(np.ones((2, 3), np.float32))
    assert (value.item(), gradient.numpy().any()) == (0, False)


def test_dropout_draws_independently_by_position_key_and_stream():
    x = np.ones(1 << 18, np.float32)
    masks = [
        hr.ops.dropout_gen_mask(x, np.int64(key), stream=stream).numpy() for key, stream in np.ndindex(2, 2)
    ]
    masks += [np.roll(masks[0], shift) for shift in (1, 2, 128, 4096)]
    signs = 2.0 * np.stack([*masks, x]) - 1
    np.testing.assert_allclose(signs @ signs.T / x.size, np.eye(len(signs)), atol=5 / np.sqrt(x.size))
