"""With "on_error": "skip", a lack of memory skips no row, and a failed read skips none in silence."""

import gzip
import json

import pytest
from command import pipeline, run, transforms
from faults import READ_FAULTS, run_with_fault, sweep
from PIL import ExifTags, Image
from samples import encode, scene, write_files

TURNED = Image.Exif()
TURNED[ExifTags.Base.Orientation] = 6
FILES = {
    "a/baseline.jpg": encode(scene(200, 300), "JPEG"),
    "a/grey.jpg": encode(scene(64, 48)[..., 0], "JPEG"),
    "b/progressive.jpg": encode(scene(70, 90), "JPEG", progressive=True),
    "b/turned é.png": encode(scene(40, 30), exif=TURNED),
    "b/still.webp": encode(scene(40, 40), "WEBP"),
    "b/still.gif": encode(scene(40, 40), "GIF"),
}


def sweep_rows(folder, fault, rows, source, *stages, sample):
    path = pipeline(folder / "p.json", source, *stages, on_error="skip", max_bad_share=1)
    args = ["cat", path, "--threads", 2]
    wanted = run(*args).stdout.splitlines()
    assert len(wanted) == rows

    def check(trial):
        printed = trial.stdout.splitlines()
        skipped = [line for line in trial.stderr.splitlines() if "warning: skipped" in line]
        assert printed == [line for line in wanted if line in printed], "the rows are wrong"
        assert all("Input/output error" in line for line in skipped), "a good row is skipped"
        assert trial.status != 0 or len(printed) + len(skipped) == len(wanted), "rows are missing"

    sweep(folder, args, fault, check, sample=sample)


@pytest.mark.parametrize("source", ["set.mindrecord", "photos"])
@pytest.mark.parametrize("fault", READ_FAULTS)
def test_pictures(tmp_path, fault, source):
    run("convert", write_files(tmp_path / "photos", FILES), tmp_path / "set.mindrecord", "--shards", 2)
    crop = transforms("decode", {"op": "random_resized_crop", "size": 16})
    sweep_rows(tmp_path, fault, len(FILES), source, crop, sample=6)


@pytest.mark.parametrize("source", ["*.csv", "a.jsonl", "a.jsonl.gz", "set.tfrecord", "set.tar"])
@pytest.mark.parametrize("fault", ["allocation", "io"])
def test_tables_and_containers(tmp_path, fault, source):
    rows = [{"id": row, "word": "é" * (row + 1)} for row in range(4)]
    jsonl = "".join(json.dumps(row) + "\n" for row in rows).encode()
    tables = {f"{row['id']}.csv": "id,word\n{id},{word}\n".format(**row).encode() for row in rows}
    write_files(tmp_path, {"a.jsonl": jsonl, "a.jsonl.gz": gzip.compress(jsonl), **tables})
    if source.startswith("set"):
        run("convert", tmp_path / "a.jsonl", tmp_path / source, "--shards", 2)
    sweep_rows(tmp_path, fault, len(rows), source, sample=3)


@pytest.mark.parametrize(("name", "library"), [("b/turned é.png", "libpng"), ("b/still.webp", "libwebp")])
def test_a_decoders_lack_of_memory_is_not_damage(tmp_path, name, library):
    """Its allocations are the last of the run, and a sample would seldom hit them."""
    photos = write_files(tmp_path / "photos", {name: FILES[name]})
    args = [
        "cat",
        pipeline(tmp_path / "p.json", photos, transforms("decode"), on_error="skip"),
        "--threads",
        1,
    ]
    clean = run_with_fault(tmp_path, args)
    last = clean.totals.allocations
    trials = [run_with_fault(tmp_path, args, f"allocation {number}") for number in range(last - 20, last + 1)]
    struck = [trial for trial in trials if any(file.startswith(library) for file in trial.libraries())]
    assert struck
    for trial in struck:
        assert trial.status == 1 and "out of memory" in trial.stderr and "skipped" not in trial.stderr
