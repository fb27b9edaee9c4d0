"""Model files."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from .. import _native
from .._arguments import Path, encode
from .._nn.module import Module
from .jit import Compiled
from .tensor import Described, Tensor, TensorLike, Trace, active_trace, tracing
from .tree import flatten


def _as_tensor(value: TensorLike) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(value)


class Net:
    """The network of an ONNX or MindIR file, a checkpoint or a run's folder.

    Calling it gives its output, or a tuple of them; also within `jit` and `grad`, where its weights are
    constants. `nn.Imported` trains them. The options are those of `headrace help model_file`.
    """

    def __init__(
        self,
        path: Path,
        *,
        recipe: Path | None = None,
        data: Path | None = None,
        shape: Sequence[int] | None = None,
    ) -> None:
        self._adopt(_native.Net(os.fsencode(path), encode({"recipe": recipe, "data": data, "shape": shape})))

    def _adopt(self, handle: _native.Net) -> None:
        def apply(*inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
            trace = active_trace()
            assert trace is not None
            outputs = trace.results_of(handle.apply(trace.graph, [trace.ref_of(x) for x in inputs]))
            return outputs[0] if len(outputs) == 1 else tuple(outputs)

        self._handle, self._compiled = handle, Compiled(apply, {})

    @classmethod
    def trace(cls, function: Callable[..., Any], **examples: TensorLike) -> Net:
        """The net of a module or a function, which is given the examples' stand-ins in their order.

        Their names become those of the inputs, and their first axis stays free if it can. A module is traced
        as it evaluates.
        """
        tensors = {name: _as_tensor(example) for name, example in examples.items()}
        modules = [module for _, module in function.named_modules()] if isinstance(function, Module) else []
        modes = [module._training for module in modules]
        names: dict[int, bytes] = {}
        # They keep the variables, which the library reads after `build` has returned.
        traces: list[Trace] = []

        def build(graph: _native.Graph, inputs: list[Described]) -> None:
            trace = Trace(is_eager=False)
            trace.graph = graph
            traces.append(trace)
            results: list[Tensor] = []
            with tracing(trace):
                flatten(function(*trace.results_of(inputs)), results)
            for result in results:
                graph.output(trace.ref_of(result))
            trace.is_open = False

        try:
            if isinstance(function, Module):
                variables = function.eval().build(*tensors.values())._variables()
                names = {variable.numpy().ctypes.data: name.encode() for name, variable in variables}
            columns = [(name.encode(), tensor._code, tensor.shape) for name, tensor in tensors.items()]
            net = cls.__new__(cls)
            net._adopt(_native.Net.trace(build, columns, names))
            return net
        finally:
            for module, mode in zip(modules, modes, strict=True):
                module._training = mode

    def __call__(self, *inputs: TensorLike) -> Any:
        return self._compiled(*map(_as_tensor, inputs))

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes the format that the extension names."""
        self._handle.save(os.fsencode(path), encode({"force": force}))

    def describe(self) -> dict[str, Any]:
        """What `headrace model inspect --json` prints."""
        described: dict[str, Any] = json.loads(self._handle.describe())
        return described
