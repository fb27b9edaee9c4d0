"""Random stages that suit a data set. Each maker returns None if it has nothing to work on."""

import itertools

from .tables import NAMES


class StageMaker:
    def __init__(self, rng, plants_faults, cache_folder):
        self.rng, self.plants_faults, self.cache_folder = rng, plants_faults, cache_folder
        self.serial = itertools.count()

    def chance(self, probability):
        return self.rng.random() < probability

    def maybe(self, probability, **params):
        return params if self.chance(probability) else {}

    def some(self, names, most):
        return self.rng.sample(names, self.rng.randint(1, min(most, len(names))))

    def new_name(self):
        return f"c{next(self.serial)}"

    def function(self, names):
        fault = self.maybe(0.5 * self.plants_faults, bad_every=self.rng.choice([2, 7, 29, 101, 499]))
        return {"name": f"f{next(self.serial)}", "columns": names, "salt": self.rng.randrange(100), **fault}

    # The order. `count` is the input's rows or batches, or for an endless one some hundreds.

    def shuffle(self, data, count):
        sizes = [1, 2, 5, 30, 300] + [1500] * (not data.is_endless)
        return self.maybe(
            0.9 if data.is_stream or data.is_endless else 0.7, buffer_size=self.rng.choice(sizes)
        )

    def take(self, data, count):
        some = self.rng.randint(count // 2, count + 1)
        return {"count": self.rng.choice([some] * 12 + [count, count, -1, 1, 0])}

    def skip(self, data, count):
        some = self.rng.randint(0, count // 2)
        return {"count": self.rng.choice([some] * 15 + [1, 1, count, count + 3])}

    def shard(self, data, count):
        shards = self.rng.choice([1, 2, 2, 3, 5])
        return {"num_shards": shards, "shard_id": self.rng.randrange(shards)}

    def repeat(self, data, count):
        return {"count": self.rng.choice([-1] * 6 + [1, 0] + [2, 3] * 6) if count < 700 else -1}

    def split(self, data, count):
        cut = self.rng.randint(0, count)
        sizes = self.rng.choice([[cut, count - cut], [0.75, 0.25], [0.5, 0.125, 0.375]])
        part, seed = self.rng.randrange(len(sizes)), self.rng.randrange(9)
        return {"sizes": sizes, "part": part, "randomize": self.chance(0.7), "seed": seed}

    def length(self, most):
        return self.maybe(0.5, num_samples=self.rng.randint(most // 2 + 1, most)) if most else {}

    def sequential_sampler(self, data, count):
        start = self.rng.randint(0, count // 2)
        return {"start_index": start, **self.length(count - start)}

    def random_sampler(self, data, count):
        replacement = self.chance(0.5)
        return {"replacement": replacement, **self.length(count + 9 * replacement)}

    def subset_sampler(self, data, count):
        indices = (
            self.rng.choices(range(count), k=self.rng.randint(count // 2 + 1, count + 2)) if count else []
        )
        return {"indices": indices, **self.length(len(indices))} if indices else None

    subset_random_sampler = subset_sampler

    def weighted_random_sampler(self, data, count):
        weights = [1 + self.rng.randrange(9), *self.rng.choices([0, 1, 2, 7], k=max(count - 1, 0))]
        given = {"column": "label"} if is_label(data) and self.chance(0.5) else {"weights": weights}
        replacement = self.chance(0.5)
        return {**given, "replacement": replacement, **self.length(count if replacement else count // 2)}

    def class_balanced_sampler(self, data, count):
        return {"column": "label", **self.length(count + 5)} if is_label(data) else None

    def pk_sampler(self, data, count):
        classes, each = self.rng.randint(1, 3), self.rng.randint(1, 3)
        params = {"class_column": "label", "num_val": each, "shuffle": self.chance(0.6)}
        if data.next_batch_size % (classes * each) == 0:
            params |= self.maybe(0.7, num_class=classes)
        params |= self.maybe(0.7, num_samples=classes * each * (count // 4 + 1))
        return params if is_label(data) else None

    def distributed_sampler(self, data, count):
        return {**self.shard(data, count), "shuffle": self.chance(0.6)}

    def block_shuffle(self, data, count):
        lanes = self.rng.choice([lanes for lanes in range(1, 7) if data.next_batch_size % lanes == 0])
        blocks = {"block_size": self.rng.choice([1, 3, 8, 50]), "window": self.rng.randint(1, 4)}
        return blocks | self.maybe(0.5, lanes=lanes)

    # Columns

    def map(self, data, count):
        padded = data.batching.paddings if data.batching else {}
        names = [name for name in numbers(data) if name not in padded and "_valid" not in name]
        cast = {"op": "type_cast", "dtype": "int64"}
        if pictures := [name for name in names if name.startswith("grid") and rank(data, name) == 2]:
            steps = self.rng.choices(
                [{"op": "random_horizontal_flip"}] * 2 + [cast], k=self.rng.randint(1, 3)
            )
            return {"columns": self.some(pictures, 2), "transforms": steps}
        if is_label(data) and self.chance(0.5):
            step = {"op": "one_hot", "num_classes": 4 if self.plants_faults else 5}
            return {"columns": ["label"], "transforms": [step]}
        return {"columns": self.some(names, 2), "transforms": [cast]} if names else None

    def transform(self, data, count):
        names = self.some(numbers(data), 3)
        shapes = {"shifted": data.columns[names[0]].shape, "total": (), "run": (-1,)}
        outputs = [
            {"name": self.new_name(), "shape": shapes[kind], "kind": kind}
            for kind in self.some(list(shapes), 2)
        ]
        if outputs[0]["kind"] == "shifted" and self.chance(0.6):
            outputs[0]["name"] = names[0]
        return {**self.function(names), "outputs": outputs, "random": self.chance(0.5)}

    def batch_function(self, data):
        names = self.some(numbers(data), 2)
        group = self.maybe(0.85, group=self.rng.choice([1, 1, 2, 2, 3]))
        is_random = self.chance(0.5)
        kind = "shifted" if group.get("group") == 1 and not is_random else "mixed"
        output = {"name": self.new_name(), "shape": data.columns[names[0]].shape, "kind": kind}
        function = self.function(names) | {"bad_every": 0}
        return {"op": "transform", **function, "outputs": [output], "random": is_random, **group}

    def project(self, data, count):
        names = list(data.columns)
        kept = self.rng.sample(names, self.rng.randint((len(names) + 1) // 2, len(names)))
        return {"columns": kept} if set(kept) & set(numbers(data)) else None

    def rename(self, data, count):
        old = self.some([name for name in data.columns if "_valid" not in name], 2)
        return {"input_columns": old, "output_columns": [f"{name}_{next(self.serial)}" for name in old]}

    def on_disk(self):
        return {"path": str(self.cache_folder), "key": self.new_name()}

    def cache(self, data, count):
        chosen = self.maybe(0.5, columns=self.some(cacheable(data), 4)) if cacheable(data) else {}
        return chosen | self.maybe(0.4, **self.on_disk())

    def prefetch(self, data, count):
        return {"size": self.rng.choice([1, 2, 7, 100])}

    # Decisions

    def filter(self, data, count):
        name = self.rng.choice(list(data.columns))
        shape, operator = data.columns[name].shape, self.rng.choice(["==", "!=", "<", "<=", ">", ">="])
        if shape is None and operator in ("==", "!="):
            return {"column": name, "operator": operator, "text": self.some(NAMES, 3)}
        if shape != () or name.startswith("label"):
            values = self.some(range(5), 4) if operator in ("==", "!=") else [self.rng.randint(1, 4)]
            test = self.maybe(0.9, operator=operator, value=values)
            return {"column": name, "length": shape != (), **test}
        present = (
            [row.values[name] for row in itertools.islice(data.rows(0), 40)] if not data.batching else []
        )
        value = self.rng.choice([0] + [value for value in present if isinstance(value, int)] * 9)
        return {"column": name, "operator": self.rng.choice(["!=", ">", "<="]), "value": [value]}

    def predicate(self, data, count):
        return {**self.function(self.some(numbers(data), 2)), "drop_every": self.rng.choice([2, 3, 5, 11])}

    def sequences(self, data, names):
        """Arrays that are equally long, except where faults are planted."""
        if {"tokens", "marks"} <= set(names) and self.chance(0.4):
            return ["tokens", "marks"]
        return self.some(names, 2 if self.plants_faults and self.chance(0.15) else 1)

    def flat_map(self, data, count):
        if not arrays(data) or count > 700:
            return None
        size = self.maybe(0.6, size=self.rng.randint(1, 3), drop_remainder=self.chance(0.3))
        return {"columns": self.sequences(data, arrays(data)), **size}

    def pack(self, data, count):
        added = ("segment_ids", "positions")
        names = [
            name for name in arrays(data) if -1 not in data.columns[name].shape[1:] and name not in added
        ]
        if not names:
            return None
        names, split = self.sequences(data, names), self.chance(0.5)
        length = self.rng.choice([1, 3, 6, 9, 14] if split or self.plants_faults else [9, 10, 14])
        how = {"drop_remainder": self.chance(0.3)} if split else self.maybe(0.8, bins=self.rng.randint(1, 4))
        return {"columns": names, "length": length, "split": split, **how, **self.pad_value(names)}

    # Batches

    def pad_value(self, names):
        return self.maybe(
            0.6, pad_value=[self.rng.randint(1, 99) for _ in range(self.rng.choice([1, len(names)]))]
        )

    def remainder(self):
        choice = self.rng.choice(["pad", "pad", "drop_remainder", None, None])
        return {"pad": choice == "pad", "drop_remainder": choice == "drop_remainder"}

    def padding(self, data):
        names = varying(data)
        params = {"lengths": self.chance(0.4)}
        if arrays(data) and self.chance(0.3):
            names = params["columns"] = list(dict.fromkeys(self.some(arrays(data), 1) + names))
        if names and self.chance(0.35):
            params["truncate"] = self.chance(0.5)
            may_be_short = params["truncate"] or self.plants_faults
            params["pad_shape"] = [self.rng.choice([2, 5, 8, -1]) if may_be_short else 14]
        return params | (self.pad_value(names) if names else {})

    def batch(self, data, size):
        return {"size": size, **self.remainder()}

    def padded_batch(self, data, size):
        return self.batch(data, size) | self.padding(data)

    def bucket_batch_by_length(self, data, size):
        names = [name for name, column in data.columns.items() if column.shape != ()]
        if not names:
            return None
        to_boundary = self.chance(0.3)
        boundaries = sorted(self.some(range(2, 9), 3)) + [15] * (to_boundary and not self.plants_faults)
        sizes = [
            self.rng.choice([size, size, 2, 6]) for _ in range(self.rng.choice([1, len(boundaries) + 1]))
        ]
        params = self.padding(data) | self.remainder() | {"column": self.rng.choice(names)}
        if to_boundary:
            params["truncate"] = self.chance(0.5 if self.plants_faults else 1)
        return params | {
            "bucket_boundaries": boundaries,
            "bucket_batch_sizes": sizes,
            "pad_to_bucket_boundary": to_boundary,
        }


def numbers(data):
    return [name for name, column in data.columns.items() if column.shape is not None and name != "_valid"]


def rank(data, name):
    return len(data.columns[name].shape)


def arrays(data):
    return [name for name in numbers(data) if rank(data, name) > 0]


def varying(data):
    return [name for name in arrays(data) if -1 in data.columns[name].shape]


def is_label(data):
    return "label" in numbers(data) and rank(data, "label") == 0


def cacheable(data):
    return [name for name, column in data.columns.items() if not (column.is_random or column.is_packed)]
