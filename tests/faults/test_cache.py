"""Whatever befalls a run that fills or reads a cache, it and the next run give the right rows."""

import json

import pytest
from command import lines, pipeline, transforms
from faults import ALL_FAULTS, READ_FAULTS, restorer, sweep
from samples import digest, picture_folder, scene

PICTURES = [scene(40 + row, 50, row) // 64 * 64 for row in range(6)]  # few colours, so that zstd is used


def sweep_cache(folder, fault, rows_before):
    source = {"op": "image_folder", "path": str(picture_folder(folder / "pictures", PICTURES))}
    cache = {"op": "cache", "path": "cache", "columns": ["image"]}
    args = ["cat", pipeline(folder / "p.json", source, transforms("decode"), cache), "--threads", 2]
    wanted = [digest(picture) for picture in PICTURES]
    if rows_before:
        lines("cat", pipeline(folder / "q.json", source, transforms("decode"), cache, take(rows_before)))

    def check(trial):
        printed = [json.loads(line)["image"] for line in trial.stdout.splitlines()]
        assert printed == (wanted if trial.status == 0 else wanted[: len(printed)]), "the rows are wrong"
        assert [row["image"] for row in lines(*args)] == wanted, "the next run's rows are wrong"

    return sweep(folder, args, fault, check, restorer(folder / "cache"), sample=4)


def take(count):
    return {"op": "take", "count": count}


@pytest.mark.parametrize("rows_before", [0, 3], ids=["new", "half full"])
@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_filling(tmp_path, fault, rows_before):
    trials = sweep_cache(tmp_path, fault, rows_before)
    if fault == "full_disk":
        assert all(trial.status == 0 and "cannot write the cache" in trial.stderr for trial in trials)


@pytest.mark.parametrize("fault", READ_FAULTS)
def test_reading_back(tmp_path, fault):
    sweep_cache(tmp_path, fault, len(PICTURES))
