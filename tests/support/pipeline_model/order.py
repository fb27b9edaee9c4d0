"""The stages that only decide which row, or which batch, stands where."""

import itertools
import math

import draws
import samplers

from .data import Refused, Unmodelled, first_bad

SPLIT_STREAM = 4 << 24
DEFAULT_BUFFER = 10000
PASSES_OF_ENDLESS = 2**40
MOST_EMPTY_PASSES = 1000

FIXED_SAMPLERS = {"sequential_sampler", "subset_sampler"}
SAMPLERS_THAT_NAME_ROWS = {
    "subset_sampler",
    "subset_random_sampler",
    "weighted_random_sampler",
    "class_balanced_sampler",
    "pk_sampler",
}
SAMPLERS = (
    FIXED_SAMPLERS | SAMPLERS_THAT_NAME_ROWS | {"random_sampler", "distributed_sampler", "block_shuffle"}
)


def refuse_leaving_out(before, after):
    if 0 < len(after.listed(0)) < len(before.listed(0)):
        raise Refused("rows of the batches that it leaves out")


def reordered(data, read, **changes):
    """In a stream a row keeps the position at which it was made; elsewhere it gets its new one."""
    result = data.but(read=read, **changes)
    if data.batching and data.context.on_error == "replace" and not (data.is_stream or result.repeats_rows):
        refuse_leaving_out(data, result)
    return result if result.is_stream else result.renumbered()


def take(data, stage):
    if stage["count"] < 0:
        return reordered(data, data.rows)
    data.context.leaves_rows_unread = True
    return reordered(data, lambda epoch: itertools.islice(data.rows(epoch), stage["count"]), is_endless=False)


def skip(data, stage):
    return reordered(data, lambda epoch: itertools.islice(data.rows(epoch), stage["count"], None))


def shards_after(data, stage):
    count, which = data.shards
    return data.shards if data.batching else (count * stage["num_shards"], which + count * stage["shard_id"])


def shard(data, stage):
    def read(epoch):
        return itertools.islice(data.rows(epoch), stage["shard_id"], None, stage["num_shards"])

    return reordered(data, read, shards=shards_after(data, stage))


def epoch_of_pass(epoch, passes, number):
    lost = epoch * math.gcd(passes, 2**64) // 2**64
    return (epoch * passes + number + draws.mix(lost)) % 2**64


def repeat(data, stage):
    if data.is_endless:
        raise Refused("already endless")
    passes = stage["count"]

    def read(epoch):
        for number in range(passes):
            yield from data.rows(epoch_of_pass(epoch, passes, number))

    def read_for_ever(epoch):
        empty_passes = 0
        for number in itertools.count():
            empty_passes += 1
            for row in data.rows(epoch_of_pass(epoch, PASSES_OF_ENDLESS, number)):
                empty_passes = 0
                yield row
            if empty_passes == (1 if number == 0 else MOST_EMPTY_PASSES):
                data.context.has_run_dry = True
                return

    if passes >= 0:
        return reordered(data, read, repeats_rows=True)
    return reordered(
        data, read_for_ever, repeats_rows=True, is_endless=data.is_stream or bool(data.listed(0))
    )


def shuffle(data, stage):
    seed, ordinal = data.context.seed, data.context.ordinal("shuffle")

    def read_permuted(epoch):
        return draws.shuffled(data.listed(epoch), seed, epoch, ordinal)

    def read_through_buffer(epoch):
        rows, buffer = data.rows(epoch), []
        for position in itertools.count():
            buffer += itertools.islice(rows, stage.get("buffer_size", DEFAULT_BUFFER) - len(buffer))
            if not buffer:
                return
            drawn = draws.Rng(seed, epoch, draws.SHUFFLE_STREAM + ordinal, position).below(len(buffer))
            buffer[drawn], buffer[-1] = buffer[-1], buffer[drawn]
            yield buffer.pop()

    if not data.is_stream and not data.is_endless:
        return reordered(data, read_permuted, is_random=True)
    if not data.is_stream and "buffer_size" not in stage:
        raise Refused("the input is endless")
    return reordered(data, read_through_buffer, is_random=True, is_stream=True)


def require_numbered_rows(data, names_rows):
    if data.is_stream:
        raise Refused("can only be read in order")
    if names_rows and data.is_random:
        raise Refused("before any stage that orders them at random")


def count_rows(data):
    if data.is_endless:
        raise Unmodelled("a sampler of endless rows")
    return len(data.listed(0))


def split(data, stage):
    require_numbered_rows(data, names_rows=True)
    if data.repeats_rows or (data.batching and data.context.on_error == "replace"):
        raise Refused("the parts would share rows")
    count, sizes, part = count_rows(data), stage["sizes"], stage["part"]
    if sum(sizes) not in (1, count):
        raise Refused('"sizes" add up to')
    scale = count if sum(sizes) == 1 else 1
    first, end = (int(sum(sizes[:parts]) * scale + 0.5) for parts in (part, part + 1))
    if first == end and sizes[part] > 0:
        raise Refused("would be empty")
    chosen = range(first, end)
    if stage["randomize"]:
        key = draws.Rng(stage["seed"], 0, SPLIT_STREAM, 0).state
        chosen = [draws.permute(key, count, position) for position in chosen]
    return reordered(data, lambda epoch: [data.listed(epoch)[position] for position in chosen])


def sampler_input(data, stage):
    """What tests/support/samplers.py takes first: the values of a column, or the number of rows."""
    count, name = count_rows(data), stage.get("column", stage.get("class_column"))
    if count < stage.get("start_index", 0) or any(index >= count for index in stage.get("indices", [])):
        raise Unmodelled("a row past the end")
    if count != len(stage.get("weights", range(count))) or (count == 0 and "num_samples" in stage):
        raise Unmodelled("parameters that do not fit the rows")
    if name is None:
        return stage.get("weights", count)
    data.require_samples()
    if data.columns[name].is_random:
        raise Refused("the same in every epoch")
    values = [row.values[name] for row in data.listed(0)]
    if first_bad(values):
        raise Refused(first_bad(values).cause)
    if not any(values) or len(set(values)) < stage.get("num_class", 0):
        raise Unmodelled("too few weights or classes")
    return values


def sampler(data, stage):
    name = stage["op"]
    require_numbered_rows(data, name in SAMPLERS_THAT_NAME_ROWS)
    given, ordinal = sampler_input(data, stage), data.context.ordinal(name)

    def positions(epoch):
        return getattr(samplers, name)(given, stage, data.context.seed, epoch, ordinal, data.next_batch_size)

    def read(epoch):
        return [data.listed(epoch)[position] for position in positions(epoch)]

    if "num_samples" in stage and len(positions(0)) < stage["num_samples"]:
        raise Refused('"num_samples" is')
    shards = shards_after(data, stage) if name == "distributed_sampler" else data.shards
    return reordered(data, read, is_random=data.is_random or name not in FIXED_SAMPLERS, shards=shards)


STAGES = {"take": take, "skip": skip, "shard": shard, "repeat": repeat, "shuffle": shuffle, "split": split}
STAGES |= dict.fromkeys(SAMPLERS, sampler)
