import os
import resource
import signal
import subprocess
import time

import pytest
from command import BUILD, DATA, failure, lines, needs, pipeline, run, transforms
from samples import TRAINING_RECIPE, digest, mnist_folder, noise, photo_folder, write_files


def cast(dtype, column):
    return transforms({"op": "type_cast", "dtype": dtype}, column=column)


BATCH = {"op": "batch", "size": 4}
STAGES = {
    "bytes": [],
    "batched bytes": [{"op": "shuffle"}, BATCH],
    "varying shapes": [transforms("decode"), cast("uint8", "label")],
    "training": [{"op": "shuffle"}, TRAINING_RECIPE, BATCH],
    "narrow types": [transforms("decode", "rescale"), cast("bfloat16", "image"), cast("bool", "label")],
    "one hot": [
        transforms({"op": "one_hot", "num_classes": 3}, column="label"),
        cast("float16", "label"),
        BATCH,
    ],
    "no rows": [{"op": "repeat", "count": 0}],
}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return photo_folder(tmp_path_factory.mktemp("photos"))


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("case", STAGES)
def test_records_print_what_their_input_does(photos, tmp_path, case):
    file = pipeline(tmp_path / "p.json", photos, *STAGES[case])
    want = run("cat", file).stdout
    for shards in (1, 3, 12):
        out = tmp_path / str(shards) / "out.mindrecord"
        run("convert", file, out, "--shards", shards)
        assert run("cat", out).stdout == want
    assert lines("inspect", out, "--json")[0]["classes"] == ["cat", "dog", "émeu"]


def test_records_feed_a_pipeline_as_their_folder_does(photos, tmp_path):
    run("convert", photos, tmp_path / "out.mindrecord", "--shards", 2)
    assert lines("inspect", tmp_path / "out.mindrecord", "--json") == lines("inspect", photos, "--json")
    want = lines("cat", pipeline(tmp_path / "p.json", photos, *STAGES["training"]))
    source = {"op": "mindrecord", "path": "out.mindrecord"}
    assert lines("cat", pipeline(tmp_path / "p.json", source, *STAGES["training"])) == want


def test_names_that_are_not_utf8_come_back(tmp_path):
    folder = write_files(tmp_path / "set", {os.fsdecode(b"caf\xe9/\xff.jpg"): b"\xff\xd8\xff"})
    run("convert", folder, tmp_path / "out.mindrecord")
    for command in (["cat"], ["inspect", "--json"]):
        assert lines(*command, tmp_path / "out.mindrecord") == lines(*command, folder)


def test_a_folder_of_sets_has_splits(tmp_path):
    mnist_folder(tmp_path / "idx", noise(5, 3, 3))
    mnist_folder(tmp_path / "idx", noise(2, 3, 3), prefix="t10k")
    for usage in ("test", "train"):
        run(
            "convert",
            tmp_path / "idx",
            tmp_path / f"sets/{usage}.mindrecord",
            "--usage",
            usage,
            "--shards",
            2,
        )
    for flags in ([], ["--usage", "test"]):
        assert lines("cat", tmp_path / "sets", *flags) == lines("cat", tmp_path / "idx", *flags)


def test_real_photos_come_back_unchanged(tmp_path):
    folder = needs(DATA / "photos")
    run("convert", folder, tmp_path / "out.mindrecord", "--shards", 3)
    assert lines("cat", tmp_path / "out.mindrecord") == [
        {"image": digest(file.read_bytes()), "label": label, "file_name": str(file.relative_to(folder))}
        for label, file in enumerate(sorted(folder.glob("*/*.JPEG")))
    ]


@pytest.mark.parametrize(("before", "after"), [(1, 1), (1, 3), (3, 1), (12, 2)])
def test_only_force_replaces_a_set(photos, tmp_path, before, after):
    digits, out = mnist_folder(tmp_path / "digits", noise(20, 2, 2)), tmp_path / "out" / "a.mindrecord"
    run("convert", digits, out, "--shards", before)
    old = contents(out.parent)
    assert "--force" in failure("convert", photos, out, "--shards", after)
    assert contents(out.parent) == old
    run("convert", photos, out, "--shards", after, "--force")
    assert lines("cat", out) == lines("cat", photos)
    run("convert", photos, tmp_path / "fresh" / out.name, "--shards", after)
    assert contents(out.parent).keys() == contents(tmp_path / "fresh").keys()


def test_a_failure_leaves_the_old_set_and_nothing_else(photos, tmp_path):
    out = tmp_path / "out" / "a.mindrecord"
    run("convert", photos, out)
    old = contents(out.parent)
    write_files(photo_folder(tmp_path / "set"), {"émeu/z.jpg": b"text"})
    file = pipeline(tmp_path / "p.json", tmp_path / "set", transforms("decode"))
    assert "z.jpg: row 10" in failure("convert", file, out, "--force", "--shards", 2)
    assert contents(out.parent) == old


def test_a_failed_write_leaves_nothing(photos, tmp_path):
    result = subprocess.run(
        [BUILD / "headrace", "convert", photos, tmp_path / "a.mindrecord"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "a.mindrecord: cannot write: File too large" in result.stderr
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_nothing(photos, tmp_path, number):
    file = pipeline(tmp_path / "p.json", photos, transforms("decode"), {"op": "repeat", "count": 10000})
    out = tmp_path / "out"
    out.mkdir()
    with subprocess.Popen(
        [BUILD / "headrace", "convert", file, out / "a.mindrecord", "--shards", "2"],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(out.iterdir()):
            time.sleep(0.005)
        process.send_signal(number)
    assert process.returncode == 130
    assert contents(out) == {}


def test_an_endless_pipeline_is_refused(photos, tmp_path):
    file = pipeline(tmp_path / "p.json", photos, {"op": "repeat"})
    assert "endless" in failure("convert", file, tmp_path / "a.mindrecord", status=2)


def test_a_repeat_after_batch_counts_towards_the_rows_and_stored_batches_stay_whole(tmp_path):
    stages = [{"op": "batch", "size": 5}, {"op": "repeat", "count": 3}]
    repeated = pipeline(tmp_path / "p.json", photo_folder(tmp_path / "in", 7), *stages)
    (summary,) = lines("inspect", repeated, "--json")
    assert (summary["rows"], summary["batches"]) == (21, 6)

    batches = tmp_path / "batches.mindrecord"
    run("convert", repeated, batches)
    assert "hold whole batches" in failure("cat", batches, "--shard", "0/2", status=2)
    again = pipeline(tmp_path / "q.json", batches, {"op": "batch", "size": 2})
    assert "hold whole batches" in failure("cat", again, status=2)
