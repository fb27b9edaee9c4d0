import jax
import numpy as np
import pytest
import shared_memory
from binding import hr


@pytest.mark.parametrize("dtype", shared_memory.TYPES)
def test_arrays_share_the_batchs_memory_and_keep_it(monkeypatch, dtype):
    with jax.enable_x64():
        shared_memory.check_shared_and_kept(monkeypatch, "jax", dtype, lambda x: x.unsafe_buffer_pointer())


def test_scalars_strings_and_empty_arrays():
    shared_memory.check_scalars_strings_and_empty_arrays("jax")


def test_without_64_bit_types_a_number_is_narrowed_only_if_it_fits():
    batches = iter(hr.from_arrays({"id": np.array([-7, 2**40])}).batch(1).loader(arrays="jax"))
    first = next(batches)["id"]
    assert (first.dtype, first.tolist()) == (np.int32, [-7])
    with pytest.raises(hr.DataError, match=r"1099511627776.*jax_enable_x64"):
        next(batches)
