"""Runs the soak program for HEADRACE_SOAK_SECONDS, by default one."""

import json
import os
import subprocess

from command import BUILD, pipeline, run, transforms
from samples import TO_TENSOR, encode, scene, write_files

SECONDS = float(os.environ.get("HEADRACE_SOAK_SECONDS", "1"))
SHUFFLE = {"op": "shuffle"}
AUGMENT = transforms(
    "decode", {"op": "random_resized_crop", "size": 32}, "random_horizontal_flip", *TO_TENSOR
)


def batch(size):
    return {"op": "batch", "size": size}


def write_data(folder):
    photos = {f"{i % 3}/{i}.jpg": encode(scene(80 + i, 160 - i, i), "JPEG") for i in range(60)}
    run("convert", write_files(folder / "photos", photos), folder / "photos.mindrecord", "--shards", 3)
    write_files(folder / "photos", {"1/bad.jpg": photos["0/0.jpg"][:100]})
    rows = [{"id": i, "tokens": list(range(i, i + 1 + i * 7 % 40))} for i in range(600)]
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_pipelines(folder):
    records, rows = "photos.mindrecord", "rows.jsonl"
    some_labels = {"op": "filter", "column": "label", "operator": "!=", "value": 1}
    long_rows = {"op": "filter", "column": "tokens", "length": True, "operator": ">", "value": 3}
    buckets = {
        "op": "bucket_batch_by_length",
        "column": "tokens",
        "bucket_boundaries": [10, 25],
        "bucket_batch_sizes": [16, 9, 5],
    }
    packs = [{"op": "pack", "length": 64, "columns": ["tokens"]}, {"op": "shuffle", "buffer_size": 20}]
    inputs = [{"source": {"path": records}, "stages": stages} for stages in ([SHUFFLE], [some_labels])]
    crop = transforms({"op": "random_crop", "size": 24})
    described = {
        "records": [records, SHUFFLE, AUGMENT, batch(7)],
        "skipping": ["photos", SHUFFLE, some_labels | {"value": 2}, AUGMENT, batch(5)],
        "buckets": [rows, SHUFFLE, long_rows, buckets],
        "packs": [rows, *packs, batch(6)],
        "memory": [records, transforms("decode"), {"op": "cache"}, SHUFFLE, crop, batch(4)],
        "disk": [records, transforms("decode"), {"op": "cache", "path": "."}, SHUFFLE, crop, batch(4)],
        "mix": [{"op": "mix", "weights": [3, 1], "inputs": inputs}, AUGMENT, batch(8)],
    }
    return [
        pipeline(folder / f"{name}.json", *parts, on_error="skip" if name == "skipping" else "fail")
        for name, parts in described.items()
    ]


def test_broken_runs_give_the_batches_of_an_unbroken_one(tmp_path):
    write_data(tmp_path)
    pipelines = write_pipelines(tmp_path)
    command = [BUILD / "soak", str(SECONDS), tmp_path, *pipelines]
    env = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=16"}
    result = subprocess.run(command, capture_output=True, text=True, env=env)
    assert result.returncode == 0, result.stderr
    print(result.stdout)
    figures = json.loads(result.stdout)
    assert figures["rounds"] >= len(pipelines) and figures["cancels"] > 0 and figures["resumes"] > 0
    if SECONDS >= 600:  # the allocator's arenas take minutes to settle
        first_half, second_half = figures["resident_bytes"]
        assert second_half < 1.2 * first_half
