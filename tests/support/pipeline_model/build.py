"""From a description to a data set."""

from . import batches, columns, decisions, order
from .data import Context, Refused
from .sources import JOINS, SOURCES

STAGES = order.STAGES | columns.STAGES | decisions.STAGES | batches.STAGES
FILTERS = {"filter", "predicate"}


def moved(stages, index, over, beyond):
    """Moves a stage onwards past the last of `beyond` that only those and the stages of `over` lead to."""
    target = index
    for later in range(index + 1, len(stages)):
        if stages[later]["op"] in beyond:
            target = later
        elif stages[later]["op"] not in over:
            break
    return [*stages[:index], *stages[index + 1 : target + 1], stages[index], *stages[target + 1 :]]


def with_shuffles_moved(stages):
    """A shuffle goes before the filters that it follows, and after the splits that follow it."""
    stages = stages[::-1]
    for passed in (FILTERS, {"split"}):
        for index in reversed(range(len(stages))):
            if stages[index]["op"] == "shuffle":
                stages = moved(stages, index, columns.STAGES, passed)
        stages = stages[::-1]
    return stages[::-1]


def build_part(context, description, is_input):
    source = description["source"]
    if source["op"] in JOINS:
        inputs = [build_part(context, part, is_input=True) for part in source["inputs"]]
        data = JOINS[source["op"]](inputs, source)
    else:
        data = SOURCES[source["op"]](context, source)
    batch_stages = [stage for stage in description["stages"] if stage["op"] in batches.STAGES]
    data = data.but(next_batch_size=batch_stages[0].get("size", 0) if batch_stages else 0)
    for stage in with_shuffles_moved(description["stages"]):
        if is_input and stage["op"] in batches.STAGES:
            raise Refused("an input gives samples")
        data = STAGES[stage["op"]](data, stage)
    return data


def build(description, on_error=None, most_work=60_000):
    """Without `on_error`, no bad row ends anything. `most_work` bounds the rows that stages pass on."""
    return build_part(Context(description.get("seed", 0), on_error, most_work), description, is_input=False)
