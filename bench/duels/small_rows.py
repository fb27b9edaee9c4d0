"""Rows so small that only the engine costs anything."""

from pathlib import Path
from typing import Any

from bench.duel import Duel, Rival

ROWS = 10_000_000
BATCH = 256
SCALE = 2.0


def pipeline(_: Path) -> dict[str, Any]:
    return {
        "source": {"op": "range", "count": ROWS},
        "stages": [
            {"op": "shuffle"},
            {"op": "map", "column": "index", "transforms": [{"op": "rescale", "scale": SCALE}]},
            {"op": "batch", "size": BATCH},
        ],
    }


DUEL = Duel(
    name="small",
    title="Ten million row numbers: shuffle, multiply as float32, batch 256.",
    pipeline=pipeline,
    rival=Rival(
        "tf.data", "tf_data_small", "tensorflow", note="maps whole batches, and shuffles through a buffer"
    ),
    ratio=10,
)
