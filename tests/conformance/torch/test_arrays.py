import pytest
import shared_memory
import torch


@pytest.mark.parametrize("dtype", shared_memory.TYPES)
def test_tensors_share_the_batchs_memory_and_keep_it(monkeypatch, dtype):
    shared_memory.check_shared_and_kept(monkeypatch, "torch", dtype, torch.Tensor.data_ptr)


def test_scalars_strings_and_empty_arrays():
    shared_memory.check_scalars_strings_and_empty_arrays("torch")
