"""`headrace convert` for Parquet and Arrow, which the program itself cannot read."""

import argparse
import contextlib
import json
import signal
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

from .. import _inputs
from .._catalog import find
from .._errors import Error, ExistsError, InvalidError
from . import load

_EXIT_FAILURE, _EXIT_USAGE, _EXIT_INTERRUPTED = 1, 2, 130


def _is_arrow(path: str) -> bool:
    try:
        _inputs.load(path)
    except Error as refusal:
        return "headrace.arrow" in str(refusal) and not path.endswith(".json")
    return False


def is_wanted(arguments: list[str]) -> bool:
    return arguments[:1] == ["convert"] and any(map(_is_arrow, arguments[1:]))


def _names(text: str) -> list[str]:
    return text.split(",")


def _column_and_value(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f'"{text}" is not COLUMN=VALUE')
    with contextlib.suppress(ValueError):
        return name, json.loads(value)
    return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("headrace convert", allow_abbrev=False)
    add = parser.add_argument
    add("input", help="A Parquet or Arrow file, a pattern, or a folder of them.")
    add("out")
    add("--usage", help="The split of a folder that has several.")
    add("--columns", type=_names, action="extend", metavar="A,B", help="The columns to read; by default all.")
    add(
        "--fill",
        type=_column_and_value,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="For nulls.",
    )
    add("--on-error", choices=["fail", "skip"], default="fail", help="What a bad row does.")
    parsers: dict[str, Callable[[str], object]] = {"int": int, "text": str}
    for param in find("options", "convert_options")["params"]:
        name, flag = param["name"], param["name"].replace("_", "-")
        common = {"dest": name, "default": argparse.SUPPRESS, "help": param["doc"]}
        if param["type"] == "texts":
            add(f"--{flag}", type=_names, action="extend", **common)
        elif param["type"] != "bool":
            add(f"--{flag}", type=parsers[param["type"]], **common)
        elif param["default"]:
            add(f"--no-{flag}", action="store_false", **common)
        else:
            add(f"--{flag}", action="store_true", **common)
    return parser


def _convert(options: dict[str, Any]) -> None:
    start, out = time.monotonic(), options.pop("out")
    fill = dict(options.pop("fill"))
    rows = load(options.pop("input"), usage=options.pop("usage"), columns=options.pop("columns"), fill=fill)
    count = rows.on_error(options.pop("on_error")).convert(out, **options)
    print(f"{out}: {count} rows in {time.monotonic() - start:.2f} s")


def _show_warning(message: Warning | str, *place: object, **more: object) -> None:
    print(f"headrace: warning: {message}", file=sys.stderr)


def run(arguments: list[str]) -> int:
    """Takes what follows "convert", and returns the exit status that the program would."""
    warnings.showwarning = _show_warning
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no half-written file stays
    try:
        _convert(vars(_parser().parse_args(arguments)))
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except Error as error:
        advice = "; --force replaces it" if isinstance(error, ExistsError) else ""
        print(f"headrace: error: {error}{advice}", file=sys.stderr)
        return _EXIT_USAGE if isinstance(error, InvalidError) else _EXIT_FAILURE
    return 0
