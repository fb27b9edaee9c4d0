"""Putting sources, joins and stages together. After each stage, the model says what there is."""

import contextlib
import itertools

from pipeline_model import Refused, Unmodelled, build
from pipeline_model.order import SAMPLERS

from . import tables
from .stages import StageMaker, cacheable, is_label, numbers, varying

ORDER = ["shuffle"] * 4 + ["take", "skip", "shard", "repeat", "repeat"]
BY_NUMBER = ["split", "split", *sorted(SAMPLERS)]
BY_LABEL = ["class_balanced_sampler", "pk_sampler", "weighted_random_sampler"]
COLUMNS = ["map", "map", "project", "rename"]
OF_SAMPLES = ["transform"] * 5 + ["cache"] * 3 + ["filter", "predicate", "flat_map"] * 2 + ["pack", "pack"]
BEFORE_BATCH = [*ORDER, *COLUMNS, *OF_SAMPLES, "prefetch"]

ID_AND_TOKENS = [
    {"name": "id", "shape": [], "kind": "total"},
    {"name": "tokens", "shape": [-1], "kind": "run"},
]

# The engine looks ahead, so an endless input must go on giving rows past those that are taken.
LEAST_ENDLESS_ROWS = 400


def walk(description):
    """Every source and stage, each with the number of joins around it."""
    yield description["source"], 0
    for part in description["source"].get("inputs", []):
        yield from ((step, depth + 1) for step, depth in walk(part))
    yield from ((stage, 0) for stage in description["stages"])


class PipelineMaker:
    def __init__(self, rng, records, cache_folder):
        """`records` has the description of a source for each of RECORD_SETS."""
        self.rng, self.records, self.seed = rng, records, rng.randrange(2**40)
        self.plants_faults, self.is_large = rng.random() < 0.5, rng.random() < 0.3
        self.stages = StageMaker(rng, self.plants_faults, cache_folder)
        self.chance = self.stages.chance

    def inspect(self, description):
        data = build({**description, "seed": self.seed}, most_work=25_000)
        count = sum(
            1 for _ in itertools.islice(data.rows(0), LEAST_ENDLESS_ROWS if data.is_endless else None)
        )
        return data, count

    def row_count(self):
        if self.is_large and self.chance(0.7):
            return self.rng.choice([255, 256, 257, 300, 512, 600, 1100])
        return self.rng.choice([0, 1, 2, 3, 5, 8, 12, 12, 17, 17, 24, 24, 40, 40, 70])

    def leaf(self):
        kind, count = (
            self.rng.choice(["callback"] * 3 + ["mindrecord"] * 2 + ["arrays", "range"]),
            self.row_count(),
        )
        if kind == "range":
            return {"op": kind, "count": count}
        if kind == "mindrecord":
            return min(self.records, key=lambda source: abs(len(source["rows"]) - count))
        if kind == "arrays":
            return {"op": kind, **tables.random_table(self.rng, count, tables.FIXED_COLUMNS)}
        names = [name for name in tables.SHAPES if name == "id" or self.chance(0.7)]
        bad_share = self.rng.choice([0, 0.01, 0.1, 0.6]) if self.plants_faults else 0
        return {
            "op": kind,
            "sequential": self.chance(0.4),
            **tables.random_table(self.rng, count, names, bad_share),
        }

    def axes_by_column(self, part):
        columns = self.inspect(part)[0].columns
        return {name: None if column.shape is None else len(column.shape) for name, column in columns.items()}

    def give_id_and_tokens(self, part):
        axes = self.axes_by_column(part)
        outputs = [output for output in ID_AND_TOKENS if axes.get(output["name"]) != len(output["shape"])]
        if outputs:
            function = self.stages.function(numbers(self.inspect(part)[0])[:2])
            part["stages"].append({"op": "transform", **function, "outputs": outputs, "random": False})

    def give_same_columns(self, inputs):
        for part in inputs:
            self.give_id_and_tokens(part)
        first, *others = (self.axes_by_column(part).items() for part in inputs)
        common = [name for name, axes in first if all((name, axes) in other for other in others)]
        for part in inputs:
            part["stages"].append({"op": "project", "columns": self.rng.sample(common, len(common))})

    def give_own_names(self, inputs):
        for part in inputs[1:]:
            old = list(self.inspect(part)[0].columns)
            new = [f"{name}_{next(self.stages.serial)}" for name in old]
            part["stages"].append({"op": "rename", "input_columns": old, "output_columns": new})

    def twin_of(self, part):
        """Other data of the same size and columns, which nothing may confuse with the first."""
        source = part["source"]
        if source["op"] != "callback":
            return self.part(depth=2)
        names = [column["name"] for column in source["columns"]]
        return {"source": source | tables.random_table(self.rng, len(source["rows"]), names), "stages": []}

    def join(self, depth):
        kind = self.rng.choice(["concat", "zip", "mix"])
        inputs = [
            self.part(depth + 1) for _ in range(self.rng.choice([1, 2, 2, 2, 3, 4] if depth == 0 else [2]))
        ]
        if self.chance(0.25):
            inputs.append(self.twin_of(inputs[0]))
        (self.give_own_names if kind == "zip" else self.give_same_columns)(inputs)
        if kind == "concat" and self.chance(0.9):
            inputs.sort(key=lambda part: self.inspect(part)[0].is_endless)
        if kind != "mix":
            return {"op": kind, "inputs": inputs}
        weights = [self.rng.randint(1, 5), *self.rng.choices([0, 1, 1, 2, 3, 7], k=len(inputs) - 1)]
        self.rng.shuffle(weights)
        return {
            "op": kind,
            "inputs": inputs,
            "weights": weights,
            "stop": self.rng.choice(["last", "last", "first"]),
        }

    def choose_stage(self, data, names):
        """Prefers the stages that few inputs suit where they do, and now and then tries any."""
        if self.chance(0.04):
            return self.rng.choice(names + BY_NUMBER + BY_LABEL + OF_SAMPLES)
        if not data.is_stream and not data.is_random and not data.batching and is_label(data):
            names = names + BY_LABEL * 3
        return self.rng.choice(names if data.is_stream else names + BY_NUMBER)

    def add_stages(self, description, count, names, batch_size=0, keeps_refused=True):
        """A stage that the model refuses is left out, or now and then kept as the last."""
        data, rows = self.inspect(description)
        for _ in range(count):
            name = self.choose_stage(data, names)
            params = getattr(self.stages, name)(data.but(next_batch_size=batch_size), rows)
            if params is None or (data.batching and name == "transform"):
                continue
            description["stages"].append({"op": name, **params})
            try:
                data, rows = self.inspect_with_enough_rows(description)
            except (Refused, Unmodelled) as error:
                if isinstance(error, Refused) and keeps_refused and self.chance(0.15):
                    raise
                description["stages"].pop()

    def inspect_with_enough_rows(self, description):
        data, rows = self.inspect(description)
        if rows == 0 and self.chance(0.8):
            raise Unmodelled("an empty pipeline tests little")
        return data, rows

    def add_disk_cache(self, description):
        """Of all the columns that it may keep, so that it must tell a join's inputs apart."""
        if names := cacheable(self.inspect(description)[0]):
            description["stages"].append({"op": "cache", "columns": names, **self.stages.on_disk()})

    def part(self, depth):
        is_join = self.chance([0.45, 0.2, 0][depth])
        description = {"source": self.join(depth) if is_join else self.leaf(), "stages": []}
        if is_join and self.chance(0.15):
            self.add_disk_cache(description)
        if depth > 0:
            self.add_stages(description, self.rng.randint(0, 3), BEFORE_BATCH, keeps_refused=False)
        return description

    def add_batch_stage(self, description, size):
        data, _ = self.inspect(description)
        name = self.rng.choice(["batch", "batch", "padded_batch", "padded_batch", "bucket_batch_by_length"])
        params = getattr(self.stages, name)(data, size)
        uneven = [column for column in varying(data) if column != "even" or (params and params["pad"])]
        stackable = [column for column in data.columns if column not in uneven]
        if params is None or not set(stackable) & set(numbers(data)):
            name, params = "padded_batch", self.stages.padded_batch(data, size)
        if name == "batch":
            description["stages"].append({"op": "project", "columns": stackable})
        description["stages"].append({"op": name, **params})

    def add_all_stages(self, description):
        size = self.rng.choice([1, 2, 3, 4, 5, 6, 8, 12, 16, 24]) if self.chance(0.75) else 0
        self.add_stages(description, self.rng.randint(1, 7), BEFORE_BATCH, size)
        if size:
            self.add_batch_stage(description, size)
            self.add_stages(description, self.rng.choice([0, 0, 1, 2, 3]), ORDER + COLUMNS)
        data, _ = self.inspect(description)
        if size and self.chance(0.3):
            description["stages"] += [self.stages.batch_function(data) for _ in range(self.rng.randint(1, 2))]
        if data.is_endless and self.chance(0.3):
            description["stages"].append({"op": "take", "count": self.rng.randint(1, 300 // max(size, 1))})

    def make(self):
        """The model may refuse the result. Raises Unmodelled where it would take too long."""
        try:
            description = self.part(depth=0) | {"seed": self.seed}
        except Refused as error:
            raise Unmodelled("an input is refused") from error
        with contextlib.suppress(Refused):
            self.add_all_stages(description)
        return description
