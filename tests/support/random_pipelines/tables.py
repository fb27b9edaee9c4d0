"""The data of sources."""

import random

SHAPES = {
    "id": [],
    "label": [],
    "tokens": [-1],
    "marks": [-1],
    "grid": [-1, -1],
    "pair": [2],
    "even": [-1],
    "name": None,
}
FIXED_COLUMNS = ["id", "label", "pair"]
NAMES = ["", "ox", "elk", "lynx", "otter"]

# The rows and the files of each.
RECORD_SETS = [(2, 1), (3, 3), (17, 2), (40, 5), (300, 3), (1100, 2)]


def random_row(rng, row_id):
    tokens = [rng.randrange(100) for _ in range(rng.choice([0, 1, 2, 3, 3, 4, 5, 6, 9]))]
    height, width = rng.randint(1, 3), rng.randint(1, 3)
    return {
        "id": row_id,
        "label": rng.choice([0, 0, 1, 1, 1, 2, 3, 4]),
        "tokens": tokens,
        "marks": [token % 2 for token in tokens],
        "grid": [[rng.randrange(100) for _ in range(width)] for _ in range(height)],
        "pair": [row_id, rng.randrange(100)],
        "even": [rng.randrange(100), row_id],  # its length could vary, but does not
        "name": rng.choice(NAMES),
    }


def random_table(rng, count, names, bad_share=0):
    first_id, rows = rng.randrange(8000), []
    for row_id in range(first_id, first_id + count):
        values = random_row(rng, row_id)
        rows.append(row_id if rng.random() < bad_share else [values[name] for name in names])
    return {"columns": [{"name": name, "shape": SHAPES[name]} for name in names], "rows": rows}


def record_table(count):
    return random_table(random.Random(count), count, list(SHAPES))
