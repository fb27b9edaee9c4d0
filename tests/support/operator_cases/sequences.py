import numpy as np
from operators import Case, bools, floats

KEY = np.int64(12345)


def softmax(x, axis=-1):
    return np.exp(x - np.logaddexp.reduce(x, axis, keepdims=True))


def softmaxes(x, axis, **options):
    return [
        Case(op, [x], numpy, lambda torch, x, op=op: getattr(torch, op)(x, axis), {"axis": axis}, **options)
        for op, numpy in [
            ("softmax", lambda x: softmax(x, axis)),
            ("log_softmax", lambda x: np.log(softmax(x, axis))),
        ]
    ]


def standardise(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def layer_norm(shape, axes, inputs, **options):
    row = shape[-axes:]
    return Case(
        "layer_norm",
        [floats(*shape), floats(*row), floats(*row)][:inputs],
        lambda x, weight=1, bias=0: standardise(x, tuple(range(-axes, 0))) * weight + bias,
        lambda torch, x, *rest: torch.nn.functional.layer_norm(x, row, *rest),
        {"axes": axes},
        **options,
    )


def group_norm(x, weight, bias):
    return standardise(x.reshape(2, 2, -1), 2).reshape(x.shape) * weight[:, None] + bias[:, None]


def kept(shape, rate, stream):
    """The draws as docs/operator-notes.md defines them."""
    state = 0
    for part in int(KEY), 0, stream, 0:
        state = ((state ^ part) + 0x9E3779B97F4A7C15) % 2**64
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        state ^= state >> 31
    bits = np.arange(np.prod(shape), dtype=np.uint32) * np.uint32(0x9E3779B9) + np.uint32(state % 2**32)
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B) ^ np.uint32(state >> 32)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return ((bits ^ bits >> 16) >= int(rate * 2**32)).reshape(shape)


def dropout(*shape, **options):
    params = {"rate": 0.25, "stream": 3}
    return Case(
        "dropout",
        [floats(*shape), KEY],
        lambda x, _: x * kept(shape, **params) / 0.75,
        None,
        params,
        **options,
    )


def attention(batch, queries, keys, widths, heads, causal=False, mask=None, rate=None, **options):
    def split(x):
        return x.reshape(batch, x.shape[1], heads, x.shape[2] // heads).swapaxes(1, 2)

    def join(y):
        return y.swapaxes(1, 2).reshape(batch, queries, heads * widths[1])

    def in_numpy(q, k, v, *rest):
        scores = split(q) @ split(k).swapaxes(2, 3) / np.sqrt(widths[0])
        if mask is not None:
            scores += np.where(rest[-1], 0, -np.inf) if rest[-1].dtype == bool else rest[-1]
        weights = np.nan_to_num(softmax(np.where(np.tri(queries, keys) + (not causal), scores, -np.inf)))
        if rate:
            weights *= kept(weights.shape, rate, 0) / (1 - rate)
        return join(weights @ split(v))

    def in_torch(torch, q, k, v, mask=None):
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
            attend = torch.nn.functional.scaled_dot_product_attention
            return join(attend(split(q), split(k), split(v), mask, is_causal=causal))

    shapes = (queries, widths[0]), (keys, widths[0]), (keys, widths[1])
    inputs = [floats(batch, time, heads * width, low=-1, high=1) for time, width in shapes]
    return Case(
        "attention_with_dropout" if rate else "attention",
        inputs + [KEY] * bool(rate) + [mask] * (mask is not None),
        in_numpy,
        None if rate or (causal and mask is not None) else in_torch,
        {"heads": heads, "causal": causal} | ({"rate": rate} if rate else {}),
        **options,
    )


def lstm(batch, time, features, hidden, lengths=None, reverse=False, has_bias=True, **options):
    def in_numpy(x, h0, c0, weight_ih, weight_hh, bias=0, lengths=(time,) * batch):
        y, h, c = np.zeros((batch, time, hidden)), h0.copy(), c0.copy()
        for n, length in enumerate(lengths):
            for t in range(length)[:: -1 if reverse else 1]:
                gates = (weight_ih @ x[n, t] + weight_hh @ h[n] + bias).reshape(4, hidden)
                admit, keep, _, show = 1 / (1 + np.exp(-gates))
                c[n] = keep * c[n] + admit * np.tanh(gates[2])
                y[n, t] = h[n] = show * np.tanh(c[n])
        return y, h, c

    def in_torch(torch, x, h0, c0, weight_ih, weight_hh, bias=None, lengths=(time,) * batch):
        layer = torch.nn.LSTM(features, hidden, bias=has_bias)
        weights = {"weight_ih_l0": weight_ih, "weight_hh_l0": weight_hh}
        weights |= {"bias_ih_l0": bias, "bias_hh_l0": 0 * bias} if has_bias else {}
        order, results = (0,) if reverse else (), []
        for n, length in enumerate(lengths):
            y, (h, c) = torch.func.functional_call(
                layer, weights, (x[n, :length].flip(order), (h0[[n]], c0[[n]]))
            )
            results.append((torch.nn.functional.pad(y.flip(order), (0, 0, 0, time - length)), h[0], c[0]))
        return [torch.stack(parts) for parts in zip(*results, strict=True)]

    bound = hidden**-0.5
    shapes = [(4 * hidden, features), (4 * hidden, hidden), (4 * hidden,)][: 2 + has_bias]
    inputs = [floats(batch, time, features), floats(batch, hidden), floats(batch, hidden)]
    inputs += [floats(*shape, low=-bound, high=bound) for shape in shapes]
    inputs += [np.int32(lengths)] if lengths else []
    in_torch = None if lengths and 0 in lengths else in_torch
    return Case("lstm", inputs, in_numpy, in_torch, {"reverse": reverse}, gradients=1, **options)


CASES = [
    *softmaxes(floats(2, 5), -1),
    *softmaxes(floats(2, 3, 2), 1),
    *softmaxes(floats(300, 77, low=-90, high=90), 1, large=True, tolerance=1e-4),
    layer_norm((2, 5), 1, 3),
    layer_norm((2, 2, 3), 2, 2),
    layer_norm((5,), 1, 1),
    layer_norm((0, 5), 1, 3, large=True),
    layer_norm((3, 101, 83), 1, 3, large=True, tolerance=1e-4),
    Case(
        "group_norm",
        [floats(2, 4, 2), floats(4), floats(4)],
        group_norm,
        lambda torch, x, *rest: torch.nn.functional.group_norm(x, 2, *rest),
        {"groups": 2},
    ),
    dropout(3, 4),
    dropout(150, 131, large=True),
    Case("dropout", [floats(9), KEY], lambda x, _: 0 * x, None, {"rate": 1}, large=True),
    Case("dropout_gen_mask", [floats(5, 7), KEY], lambda x, _: kept(x.shape, 0.5, 0)),
    Case("dropout_do_mask", [floats(2, 3), bools(3)], lambda x, mask: 2 * x * mask),
    attention(2, 2, 3, (2, 1), 2),
    attention(1, 3, 3, (2, 2), 1, causal=True),
    attention(1, 3, 3, (2, 2), 2, mask=np.bool_([[1, 0, 1], [0, 0, 0], [0, 1, 1]])),
    attention(1, 2, 3, (2, 2), 2, mask=floats(2, 1, 3)),
    attention(1, 3, 3, (2, 2), 2, causal=True, mask=floats(3), rate=0.25),
    attention(2, 3, 0, (2, 2), 2, large=True),
    attention(2, 0, 3, (2, 2), 2, large=True),
    attention(2, 151, 151, (20, 35), 2, causal=True, large=True, tolerance=1e-4),
    attention(1, 80, 40, (8, 8), 2, causal=True, large=True, tolerance=1e-4),
    attention(1, 77, 90, (8, 8), 2, causal=True, rate=0.1, large=True, tolerance=1e-4),
    attention(3, 75, 29, (16, 5), 2, mask=bools(3, 1, 1, 29), large=True, tolerance=1e-4),
    lstm(2, 3, 2, 2, has_bias=False),
    lstm(3, 3, 2, 2, [2, 3, 1], reverse=True),
    lstm(2, 2, 2, 2, [0, 2], large=True),
    lstm(53, 5, 7, 19, [1 + n % 5 for n in range(53)], large=True, tolerance=1e-4),
]
