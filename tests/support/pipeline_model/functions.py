"""The user's functions of the tests, as tests/driver/functions.c has them in C.

Each adds up its "columns" and its "salt", and fails if that is a multiple of "bad_every".
"""

from .data import Bad, first_bad

MODULUS = 10007
RUN_LENGTHS = 7


def add_up(value):
    return sum(map(add_up, value)) if isinstance(value, list) else value


def plus(value, shift):
    return [plus(part, shift) for part in value] if isinstance(value, list) else (value + shift) % MODULUS


def total_of(stage, inputs):
    if bad := first_bad(inputs):
        return bad
    total = stage["salt"] + add_up(inputs)
    return Bad(f"planted {total}") if stage.get("bad_every") and total % stage["bad_every"] == 0 else total


def output_of(kind, first, total, draw):
    if kind == "shifted":  # leaves the rows of a batch apart
        return plus(first, 1 + draw)
    if kind == "mixed":
        return plus(first, total)
    if kind == "run":
        return plus(list(range(total % RUN_LENGTHS)), total)
    return total % MODULUS


def transform(stage, inputs, rng):
    """The values of the "outputs", each a {"name", "shape", "kind"}. `rng` is None unless it is "random"."""
    total = total_of(stage, inputs)
    if isinstance(total, Bad):
        return {output["name"]: total for output in stage["outputs"]}
    draw = int(rng.uniform(0, 1) * MODULUS) if rng else 0
    return {
        output["name"]: output_of(output["kind"], inputs[0], total + draw, draw)
        for output in stage["outputs"]
    }


def predicate(stage, inputs):
    total = total_of(stage, inputs)
    return total if isinstance(total, Bad) else total % stage["drop_every"] != 0
