"""Every operator's values and gradients against PyTorch's, which are taken in float64."""

import pytest
import torch
from operators import all_cases, assert_close, flat, gradient_of, is_float, seeds_for


def torch_gradients(results, inputs):
    pairs = zip(results, seeds_for(results), strict=True)
    total = sum((result * torch.tensor(seed)).sum() for result, seed in pairs if is_float(result))
    if not total.requires_grad:
        return [torch.zeros_like(tensor) for tensor in inputs]
    return list(
        torch.autograd.grad(total, inputs, create_graph=True, allow_unused=True, materialize_grads=True)
    )


@pytest.mark.parametrize("case", [case for case in all_cases() if case.torch], ids=str)
def test_values_and_gradients_match(case):
    arrays = case.arrays()
    tensors = [torch.tensor(array.copy()) for array in arrays]
    tensors = [tensor.double().requires_grad_() if is_float(tensor) else tensor for tensor in tensors]
    inputs = case.nest(tensors)
    want = flat(
        getattr(torch, case.torch)(*inputs) if isinstance(case.torch, str) else case.torch(torch, *inputs)
    )
    function, varied = case.run, [tensor for tensor in tensors if is_float(tensor)]
    orders = case.gradients if varied and any(map(is_float, want)) else 0
    for order in range(min(orders, 1 if case.large else 2) + 1):
        if order > 0:
            function, want = gradient_of(function), torch_gradients(want, varied)
        theirs = [tensor.detach().float() if is_float(tensor) else tensor for tensor in want]
        assert_close(function(*arrays), theirs, case.tolerance * (1 + 4 * order))
