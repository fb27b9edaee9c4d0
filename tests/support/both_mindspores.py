"""Runs the same code under the real MindSpore and under headrace.mindspore."""

import importlib
from types import SimpleNamespace
from unittest import mock

import numpy as np
from binding import hr


def interface(root):
    ms, ds, mr = (importlib.import_module(root + path) for path in ("", ".dataset", ".mindrecord"))
    families = ("vision", "transforms", "text", "audio")
    modules = {name: importlib.import_module(f"{root}.dataset.{name}") for name in families}
    return SimpleNamespace(ms=ms, ds=ds, mr=mr, config=ds.config, **modules)


THEIRS, OURS = interface("mindspore"), interface(f"{hr.__name__}.mindspore")


class _OldNumpy:
    """MindSpore 2.10's Python sources rely on NumPy 1's `copy=False`, and under NumPy 2 refuse scalars."""

    def __getattr__(self, name):
        return getattr(np, name)

    def array(self, *args, copy=True, **keywords):
        return np.array(*args, copy=copy or None, **keywords)


mock.patch("mindspore.dataset.engine.datasets_user_defined.np", _OldNumpy()).start()
THEIRS.config.set_num_parallel_workers(1)  # with more, the lines of several files interleave


def assert_alike(ours, theirs, tolerance=0, where=""):
    """The same type and shape. Numbers are within `tolerance`, and anything else is equal."""
    types = [array.dtype.kind if array.dtype.kind in "US" else array.dtype for array in (ours, theirs)]
    assert (types[0], ours.shape) == (types[1], theirs.shape), f"{where}: {ours!r} is not as {theirs!r}"
    if ours.dtype.kind in "uif" and tolerance:
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=0, atol=tolerance, err_msg=where)
    else:
        np.testing.assert_array_equal(ours, theirs, err_msg=where)


def compare(make, **tolerances):
    """`make` builds a data set from an interface. A column's tolerance is 0 unless it is given by name."""
    ours, theirs = make(OURS), make(THEIRS)
    for question in ("get_col_names", "get_dataset_size", "output_shapes", "output_types"):
        mine, real = getattr(ours, question)(), getattr(theirs, question)()
        assert mine == real, f"{question}: {mine} is not {real}"
    mine, real = (list(rows.create_dict_iterator(num_epochs=1, output_numpy=True)) for rows in (ours, theirs))
    assert len(mine) == len(real) > 0
    for number, (row, expected) in enumerate(zip(mine, real, strict=True)):
        assert list(row) == list(expected)
        for name, value in row.items():
            assert_alike(value, expected[name], tolerances.get(name, 0), f"row {number}: {name}")


def evaluate(code, side, **names):
    """Cases are text, so that each names its own test and is spelt once for both sides."""
    members = {
        name: getattr(module, name)
        for module in (side.transforms, side.vision, side.text, side.audio, side.ds)
        for name in dir(module)
        if name[0].isupper()
    }
    return eval(code, {**members, **vars(side), "np": np, **names})
