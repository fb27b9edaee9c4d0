"""Random pipelines against a one-thread model, at any threads, ranks and resumes.

HEADRACE_MODEL_CASES sets the seeds: a count, or FIRST:END.
"""

import collections
import json
import os
import random
import shutil

import pytest
from model_comparison import Comparison
from pipeline_driver import Driver
from pipeline_model import Model, Unmodelled
from pipeline_model.build import JOINS, SOURCES, STAGES
from random_pipelines import RECORD_SETS, PipelineMaker, record_table, walk

USUAL_CASES = 140

SITUATIONS = [
    *(f"{threads} threads" for threads in (1, 2, 16)),
    *(f"world {world}" for world in range(1, 9)),
    *("fail", "skip", "replace", "row skipped", "row replaced", "row dropped", "run failed"),
    *("resume", "resume with buffers", "resume after a failure", "seek"),
    *("batched", "unbatched", "endless", "without rows", "more ranks than outputs", "1 MB"),
    *("refused", "world refused", "nested join", "stream in a join", "stage after the batch stage"),
    *("sequential callback", "cache on disk", "function of batches", "random", "pad", "split pack"),
]


def seeds():
    return range(*map(int, os.environ.get("HEADRACE_MODEL_CASES", str(USUAL_CASES)).split(":")))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    sources = []
    for count, files in RECORD_SETS:
        path, table = tmp_path_factory.mktemp("records") / "rows.mindrecord", record_table(count)
        with Driver({"source": {"op": "callback", **table}, "stages": []}) as driver:
            driver.convert(path, files)
        sources.append({"op": "mindrecord", "path": str(path), **table})
    return sources


def features_of(description):
    is_batched = False
    for step, depth in walk(description):
        op = step["op"]
        features = {
            op: True,
            "nested join": op in JOINS and depth > 0,
            "stream in a join": op in ("filter", "predicate", "flat_map", "pack") and depth > 0,
            "stage after the batch stage": is_batched,
            "function of batches": is_batched and op == "transform",
            "sequential callback": step.get("sequential"),
            "cache on disk": op == "cache" and "path" in step,
            "split pack": step.get("split"),
            "random": step.get("random"),
            "pad": step.get("pad"),
        }
        yield from (name for name, is_present in features.items() if is_present)
        is_batched |= "batch" in op


def outline(description):
    """The description without its data."""

    def without_rows(step):
        return {key: len(value) if key == "rows" else value for key, value in step.items()}

    return json.dumps(json.loads(json.dumps(description), object_hook=without_rows))


def check_case(seed, records, folder, seen):
    rng = random.Random(seed)
    maker = PipelineMaker(rng, records, folder / "cache")
    description = maker.make()
    on_error = rng.choice(["fail", "skip", "replace"])
    with Driver(description) as driver:
        comparison = Comparison(driver, description, on_error, rng.choice([1, 2, 2, 3]), rng, folder, seen)
        try:
            has_run = comparison.check()
        except AssertionError as error:
            request = {key: str(value)[:60] for key, value in comparison.last_request.items()}
            error.add_note(f"HEADRACE_MODEL_CASES={seed}:{seed + 1}\n{outline(description)}\n{request}")
            raise
    seen.update({on_error, *features_of(description)} if has_run else ["refused"])


def test_random_pipelines_match_the_model(records, tmp_path):
    seen = collections.Counter()
    for seed in seeds():
        folder = tmp_path / str(seed)
        folder.mkdir()
        try:
            check_case(seed, records, folder, seen)
        except Unmodelled:
            seen["unmodelled"] += 1
        shutil.rmtree(folder)
    print(dict(sorted(seen.items())))
    if len(seeds()) >= USUAL_CASES:
        assert seen["with rows"] > 0.6 * len(seeds())
        assert [name for name in [*SOURCES, *JOINS, *STAGES, *SITUATIONS] if seen[name] < 2] == []


def test_an_endless_epoch_replaces_from_its_stretch(tmp_path):
    """Too much work for the model to do for random pipelines."""
    rows = [[10], [11], 12, [13], [14]]
    source = {"op": "callback", "columns": [{"name": "id", "shape": []}], "rows": rows}
    batch = {"op": "batch", "size": 5, "pad": False, "drop_remainder": False}
    description = {
        "source": source,
        "stages": [{"op": "repeat", "count": -1}, batch, {"op": "take", "count": 3}],
    }
    model = Model(description, "replace", epochs=1, most_work=10**7)
    with Driver(description) as driver:
        seen = collections.Counter()
        Comparison(driver, description, "replace", 1, random.Random(0), tmp_path, seen).check_world(model, 2)
    assert seen["row replaced"] == 3


@pytest.mark.parametrize(
    "stages",
    [
        [{"op": "pack", "columns": ["tokens"], "length": 2, "split": True}],
        [{"op": "flat_map", "columns": ["tokens"]}, {"op": "cache"}],
    ],
    ids=["split pack", "cached pieces"],
)
def test_sequences_that_become_several_rows(stages, records, tmp_path):
    """Random pipelines seldom save their buffers within a sequence, or cache its pieces."""
    description = {"source": records[-1], "stages": stages}
    with Driver(description) as driver:
        seen = collections.Counter()
        assert Comparison(driver, description, "skip", 1, random.Random(0), tmp_path, seen).check()
    assert seen["resume with buffers"] > 0
