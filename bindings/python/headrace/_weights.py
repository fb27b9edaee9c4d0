"""Files of named arrays: safetensors, MindSpore's .ckpt and NumPy's .npz."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Path, encode, encode_text
from ._values import to_numpy, to_value


def pass_arrays(
    function: Callable[..., None],
    path: Path,
    arrays: Mapping[str, Any],
    rename: Mapping[str, str] | None,
    **options: Any,
) -> None:
    names = [encode_text(name) for name in arrays]
    values = [to_value(name, array) for name, array in arrays.items()]
    rules = [f"{old}={new}" for old, new in (rename or {}).items()]
    function(_native.Session(False), os.fsencode(path), names, values, encode({"rename": rules, **options}))


def load_weights(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of a file, or of the one in a run's or a model's folder, under the file's own names."""
    return {name: np.asarray(to_numpy(value)) for name, value in _native.read_weights(os.fsencode(path))}


def save_weights(
    path: Path,
    arrays: Mapping[str, Any],
    *,
    rename: Mapping[str, str] | None = None,
    keep_names: bool = False,
    shard_size: float | None = None,
    force: bool = False,
) -> None:
    """Writes the format of the extension: .safetensors, .safetensors.index.json, .ckpt or .npz.

    Args:
        rename: New names by patterns of the old ones.
        keep_names: Does not give a .ckpt file MindSpore's names.
        shard_size: The megabytes of each file beside an index.
        force: Replaces a file that is there.
    """
    pass_arrays(
        _native.save_weights, path, arrays, rename, keep_names=keep_names, shard_size=shard_size, force=force
    )
