"""The stages that change columns and leave the rows where they are."""

import dataclasses

import draws

from . import functions
from .data import Bad, Column, Refused


def random_source(data, is_random):
    """A function from an epoch and a position to the draws of the next transform."""
    if not is_random:
        return lambda epoch, position: None
    ordinal, (shards, shard) = data.context.ordinal("random transform"), data.shards
    return lambda epoch, position: draws.transform_rng(
        data.context.seed, epoch, position * shards + shard, ordinal
    )


def built_in(step, value, rng):
    if isinstance(value, Bad) or step["op"] == "type_cast":  # always to the type that it has
        return value
    if step["op"] == "random_horizontal_flip":
        return [line[::-1] for line in value] if draws.flips(rng) else value
    classes = step["num_classes"]
    return [int(value == label) for label in range(classes)] if value < classes else Bad("one_hot")


def map_step(data, names, step):
    is_random = step["op"] == "random_horizontal_flip"
    rng_at = random_source(data, is_random)

    def change(row):
        made = {name: built_in(step, row.values[name], rng_at(row.epoch, row.position)) for name in names}
        return row.values | made

    columns = dict(data.columns)
    for name in names:
        shape = (step["num_classes"],) if step["op"] == "one_hot" else columns[name].shape
        columns[name] = columns[name]._replace(shape=shape, is_random=is_random or columns[name].is_random)
    return data.with_values(change, columns)


def map_(data, stage):
    for step in stage["transforms"]:
        data = map_step(data, stage["columns"], step)
    return data


def transform(data, stage):
    rng_at = random_source(data, stage["random"])
    if data.batching:
        calls = (*data.batching.functions, (stage, rng_at))
        return data.but(batching=dataclasses.replace(data.batching, functions=calls))

    def change(row):
        inputs = [row.values[name] for name in stage["columns"]]
        return row.values | functions.transform(stage, inputs, rng_at(row.epoch, row.position))

    read = [data.columns[name] for name in stage["columns"]]
    is_random = stage["random"] or any(column.is_random for column in read)
    is_packed = any(column.is_packed for column in read)
    made = {
        output["name"]: Column(tuple(output["shape"]), is_random, is_packed) for output in stage["outputs"]
    }
    return data.with_values(change, data.columns | made)


def selected(data, old_names):
    """Keeps the columns that `old_names` gives for each new name."""

    def change(row):
        return {new: row.values[old] for new, old in old_names.items()}

    result = data.with_values(change, {new: data.columns[old] for new, old in old_names.items()})
    return result.but(batching=data.batching.selected(old_names)) if data.batching else result


def project(data, stage):
    return selected(data, {name: name for name in stage["columns"]})


def rename(data, stage):
    new_names = dict(zip(stage["input_columns"], stage["output_columns"], strict=True))
    return selected(data, {new_names.get(name, name): name for name in data.columns})


def cache(data, stage):
    data.require_samples()
    for name in stage.get("columns", data.columns):
        if data.columns[name].is_random:
            raise Refused("would stop changing")
        if data.columns[name].is_packed:
            raise Refused('belongs before "pack"')
    return data


def prefetch(data, stage):
    return data


STAGES = {
    "map": map_,
    "transform": transform,
    "project": project,
    "rename": rename,
    "cache": cache,
    "prefetch": prefetch,
}
