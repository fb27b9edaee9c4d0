"""What a pipeline is made of. A description never changes; each run builds the library's pipeline from it."""

import os
from collections.abc import Mapping, Sized
from typing import Any, NamedTuple, Protocol

from . import _native
from ._arguments import Path, encode, plain
from ._errors import Failures, InvalidError


class Transform:
    """One of the library's transforms with its arguments, ready for `Pipeline.map`."""

    def __init__(self, op: str, params: Mapping[str, Any]) -> None:
        self._object: dict[str, Any] = {"op": op, **plain(params)}

    def _as_json(self) -> dict[str, Any]:
        return self._object

    def __repr__(self) -> str:
        return _call_text(**self._object)


def _call_text(op: str, **params: Any) -> str:
    return f"{op}({', '.join(f'{name}={value!r}' for name, value in params.items())})"


class Build:
    """What the parts of one run share. A probe is a short run that only looks for a function's types."""

    def __init__(self, *, skips: bool = False, is_probe: bool = False) -> None:
        self.session = _native.Session(is_probe)  # the real run will give the warnings
        self.failures = Failures(skips)
        self.is_probe = is_probe
        self.calls_python = False
        self.lengths: list[tuple[Sized, int]] = []  # of the user's objects, as the library knows them


class Part(Protocol):
    """A source or a stage."""

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None: ...


class Description(NamedTuple):
    source: Part
    stages: tuple[Part, ...] = ()
    seed: int | None = None
    policy: Mapping[str, Any] | None = None

    def then(self, *stages: Part) -> "Description":
        return self._replace(stages=(*self.stages, *stages))

    def parts(self) -> list[Part]:
        """All of them, with those of joined inputs."""
        inputs = self.source.inputs if isinstance(self.source, JoinedSource) else []
        return [*(part for item in inputs for part in item.parts()), self.source, *self.stages]

    def start_build(self, *, is_probe: bool = False) -> Build:
        return Build(skips=self.policy is not None and self.policy["on_error"] != "fail", is_probe=is_probe)

    def assemble(self, build: Build) -> _native.Pipeline:
        pipeline = _native.Pipeline(build.session)
        for part in (self.source, *self.stages):
            part.add_to(pipeline, build)
        if self.seed is not None:
            pipeline.seed(self.seed)
        if self.policy is not None:
            pipeline.on_error(encode(self.policy))
        return pipeline


def check_alone(part: Part) -> None:
    """Raises a wrong argument where it was written, rather than where the pipeline runs."""
    build = Build()
    try:
        part.add_to(_native.Pipeline(build.session), build)
    except InvalidError as mistake:
        raise InvalidError(str(mistake).removeprefix("stages[0]: ")) from None


class _Named:
    def __init__(self, op: str, params: Mapping[str, Any]) -> None:
        self.op = op
        self.params: dict[str, Any] = plain(params)

    def __repr__(self) -> str:
        return _call_text(self.op, **self.params)


class NamedSource(_Named):
    def __init__(self, op: str, params: Mapping[str, Any]) -> None:
        super().__init__(op, params)
        check_alone(self)

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        pipeline.source(self.op, encode(self.params))


class NamedStage(_Named):
    def __init__(self, op: str, params: Mapping[str, Any]) -> None:
        super().__init__(op, params)
        check_alone(self)

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        pipeline.stage(self.op, encode(self.params))


class LoadedSource(_Named):
    """A pipeline file, with its stages, or a data set of any kind."""

    def __init__(self, path: Path, usage: str | None) -> None:
        super().__init__("load", {"path": path, "usage": usage})
        check_alone(self)

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        pipeline.load(os.fsencode(self.params["path"]), encode({"usage": self.params.get("usage")}))


class JoinedSource(_Named):
    def __init__(self, op: str, inputs: list[Description], params: Mapping[str, Any]) -> None:
        super().__init__(op, params)
        self.inputs = inputs

    def add_to(self, pipeline: _native.Pipeline, build: Build) -> None:
        pipeline.join(self.op, [item.assemble(build) for item in self.inputs], encode(self.params))

    def __repr__(self) -> str:
        return f"{self.op}([{', '.join(map(chain_text, self.inputs))}])"


def chain_text(description: Description) -> str:
    return ".".join(repr(part) for part in (description.source, *description.stages))


def _common_setting(op: str, name: str, settings: list[Any]) -> Any:
    given = [setting for setting in settings if setting is not None]
    if any(setting != given[0] for setting in given):
        raise InvalidError(
            f"{op}: the inputs differ in their {name}; a pipeline has one, so set it afterwards"
        )
    return given[0] if given else None


def join(op: str, inputs: list[Description], params: Mapping[str, Any]) -> Description:
    """The library takes only the inputs' sources and stages, so the whole inherits their settings."""
    return Description(
        JoinedSource(op, inputs, params),
        seed=_common_setting(op, "seed", [item.seed for item in inputs]),
        policy=_common_setting(op, "on_error", [item.policy for item in inputs]),
    )
