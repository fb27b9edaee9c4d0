"""Nested lists as arrays."""


def shape_of(value, rank):
    """Only the last axis may be empty."""
    return [len(value), *shape_of(value[0] if value else [], rank - 1)] if rank else []


def fill(shape, filler):
    return [fill(shape[1:], filler) for _ in range(shape[0])] if shape else filler


def padded(value, shape, filler):
    """Pads or cuts each axis at its end."""
    if not shape:
        return value
    kept = [padded(part, shape[1:], filler) for part in value[: shape[0]]]
    return kept + fill([shape[0] - len(kept), *shape[1:]], filler)


def pad_values(stage, names):
    given = stage.get("pad_value", [0])
    return dict(zip(names, given * len(names) if len(given) == 1 else given, strict=True))
