"""Checks of the arrays that a loader gives to another library. `address` says where such an array lies."""

import gc

import numpy as np
from binding import hr
from headrace import _loader

TYPES = [
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "bfloat16", "float32", "float64"),
]
ROWS = 60
WIDTH = 65  # a value of under 64 bytes may not be aligned as JAX needs
VALUES = np.arange(ROWS * WIDTH).reshape(ROWS, WIDTH) % 101


def layouts(dtype):
    """Arrays that the workers write in place, stack afterwards, pass on singly, and make from a batch."""
    fixed = hr.from_arrays({"odd": np.zeros(ROWS, np.uint8), "x": VALUES})
    varying = hr.from_items([{"odd": np.uint8(0), "x": row} for row in VALUES])
    cast = hr.type_cast(dtype)
    yield fixed.map("x", cast).batch(7)
    yield varying.map("x", cast).batch(7)
    yield fixed.map("x", cast)
    yield fixed.batch(7).map("x", cast)


def check_shared_and_kept(monkeypatch, arrays, dtype, address):
    written = []
    convert = _loader.converter_on(None, arrays)

    def watch(value):
        written.append(np.frombuffer(value[2], np.uint8).ctypes.data)
        return convert(value)

    monkeypatch.setattr(_loader, "converter_on", lambda *_: watch)
    for pipeline in layouts(dtype):
        written.clear()
        with pipeline.loader(arrays=arrays) as loader:
            kept = [row["x"] for row in loader]
            assert [address(array) for array in kept] == written[1::2]
            loader.seek(0, 1)  # so that any memory that is reused gets other values
            for _ in loader:
                pass
        gc.collect()
        assert {str(array.dtype).removeprefix("torch.") for array in kept} == {dtype}
        values = np.concatenate([np.reshape(array.tolist(), (-1, WIDTH)) for array in kept])
        np.testing.assert_array_equal(values, VALUES != 0 if dtype == "bool" else VALUES)


def check_scalars_strings_and_empty_arrays(arrays):
    (row,) = hr.from_items([{"n": np.int32(5), "s": "é", "e": np.zeros((0, 4), np.float32)}]).loader(
        arrays=arrays
    )
    assert (row["n"].shape, int(row["n"]), row["s"], row["e"].shape) == ((), 5, "é", (0, 4))
