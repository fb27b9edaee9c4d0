"""Making a global batch, or one unbatched row: bad rows, padding, and the functions of whole batches.

Nothing here knows of ranks, so the global batches are the same for any number of them.
"""

import dataclasses

from draws import Rng
from samplers import chunks

from . import functions
from .batches import Batch, row_at
from .data import Bad, Unmodelled, first_bad
from .padding import fill, padded, shape_of

REPLACE_STREAM = 6 << 24
MOST_REPLACEMENTS = 32
STRETCH_OF_ENDLESS = 2**16


@dataclasses.dataclass
class Slot:
    values: dict | None  # None where a bad row leaves its place empty
    report: tuple | None = None  # the action and the cause, for the list of bad rows


def room_for(padding, batch):
    if batch.boundary is None or padding.shape[0] >= 0:
        return padding.shape
    return (batch.boundary, *padding.shape[1:])


def checked(data, batch, row):
    """The row's values in the order of the columns. One that is longer than it is padded to is bad."""
    values = {name: row.values[name] for name in data.columns}
    if not data.batching or data.batching.stage.get("truncate"):
        return values
    for name, padding in data.batching.paddings.items():
        if not isinstance(values[name], Bad):
            axes = zip(room_for(padding, batch), shape_of(values[name], len(padding.shape)), strict=True)
            if any(0 <= room < length for room, length in axes):
                values[name] = Bad("is padded to")
    return values


def replacements(data, batch, index):
    """The rows that are tried in turn for a bad one: others of the epoch, or of a stream's batch."""
    samples = data.batching.samples if data.batching else data
    position = batch.position + index
    if batch.other_row is None:
        first, count = batch.position, len(batch.rows)
    elif samples.is_endless:
        first, count = position - position % STRETCH_OF_ENDLESS, STRETCH_OF_ENDLESS
    else:
        first, count = 0, len(samples.listed(batch.epoch))
    rng = Rng(data.context.seed, batch.epoch, REPLACE_STREAM, position)
    for _ in range(MOST_REPLACEMENTS if count > 1 else 0):
        drawn = first + rng.below(count - 1)
        drawn += drawn >= position
        yield batch.other_row(drawn) if batch.other_row else batch.rows[drawn - first]


def slot_of(data, batch, index):
    """Under "fail" the bad values stay, for the ranks that read them to fail on."""
    values = checked(data, batch, batch.rows[index])
    bad = first_bad(values.values())
    if not bad or data.context.on_error == "fail":
        return Slot(values)
    for other in replacements(data, batch, index) if data.context.on_error == "replace" else []:
        values = checked(data, batch, other)
        if not first_bad(values.values()):
            return Slot(values, ("replaced", bad.cause))
    return Slot(None, ("skipped", bad.cause))


def finished_row(data, row):
    def other_row(position):
        return row_at(data, row.epoch, position)

    return slot_of(
        data, Batch([row], row.epoch, row.position, 1, None, None if data.is_stream else other_row), 0
    )


def pad_axes(data, batch, slots):
    """Returns the values that stand in an empty place under "pad"."""
    blank = {
        name: "" if column.shape is None else fill(column.shape, 0) for name, column in data.columns.items()
    }
    for name, padding in data.batching.paddings.items():
        rows = [slot.values for slot in slots if slot.values and not isinstance(slot.values[name], Bad)]
        shapes = [shape_of(values[name], len(padding.shape)) for values in rows]
        shape = [
            room if room >= 0 else max((lengths[axis] for lengths in shapes), default=0)
            for axis, room in enumerate(room_for(padding, batch))
        ]
        for values in rows:
            values[name] = padded(values[name], shape, padding.filler)
        blank[name] = fill(shape, padding.filler)
    return blank


def fill_up(data, batch, slots, blank):
    """What "pad" does."""
    validity = data.batching.validity
    for slot in slots:
        slot.values = slot.values or dict(blank)
    invalid = {validity: 0} if validity else {}
    return slots + [
        Slot(slots[index % len(slots)].values | invalid) for index in range(len(slots), batch.size)
    ]


def call_on_groups(stage, rng_at, batch, slots):
    for indices in chunks(range(len(slots)), stage.get("group", len(slots))):
        rows = [slots[index].values for index in indices if slots[index].values]
        rows = [values for values in rows if not first_bad(values.values())]
        inputs = [[values[name] for values in rows] for name in stage["columns"]]
        outputs = functions.transform(stage, inputs, rng_at(batch.epoch, batch.position + indices[0]))
        for name, column in outputs.items():
            for values, value in zip(rows, column, strict=True):
                values[name] = value


def require_equal_shapes(data, slots):
    for name, column in data.columns.items():
        if name not in data.batching.paddings and -1 in (column.shape or ()):
            arrays = [slot.values[name] for slot in slots if slot.values]
            if len({len(array) for array in arrays if not isinstance(array, Bad)}) > 1:
                raise Unmodelled("rows that cannot be stacked")


def finished_batch(data, batch):
    slots = [slot_of(data, batch, index) for index in range(len(batch.rows))]
    require_equal_shapes(data, slots)
    blank = pad_axes(data, batch, slots)
    if data.batching.stage["pad"]:
        slots = fill_up(data, batch, slots, blank)
    for stage, rng_at in data.batching.functions:
        call_on_groups(stage, rng_at, batch, slots)
    return slots
