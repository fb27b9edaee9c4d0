"""inspect, verify, bench and help."""

import os
import pty
import re
import select
import subprocess

import pytest
from command import BUILD, lines, pipeline, run, transforms
from samples import TRAINING_RECIPE, photo_folder, write_files

BATCH = {"op": "batch", "size": 4}


@pytest.fixture
def photos(tmp_path):
    return photo_folder(tmp_path / "photos")


def columns(report):
    return [(column["name"], column["dtype"], column["shape"]) for column in report["columns"]]


def test_inspect_describes_one_sample(photos, tmp_path):
    [report] = lines("inspect", photos, "--json")
    assert report["rows"] == 10
    assert columns(report) == [("image", "uint8", [-1]), ("label", "int32", []), ("file_name", "string", [])]
    file = pipeline(tmp_path / "p.json", photos, {"op": "repeat", "count": 3}, TRAINING_RECIPE, BATCH)
    [report] = lines("inspect", file, "--json")
    assert (report["rows"], report["batches"]) == (30, 8)
    assert columns(report)[0] == ("image", "float32", [3, 224, 224])
    assert '3: "cat", "dog", "émeu"' in run("inspect", file).stdout


def test_verify_names_every_bad_row_in_order(photos):
    assert run("verify", photos).stdout == "10 rows, all good\n"
    write_files(photos, {"cat/3.jpg": (photos / "cat/3.jpg").read_bytes()[:-300], "dog/7.jpg": b"text"})
    result = run("verify", photos, "--threads", 7, status=1)
    assert re.findall(r"photos/(.*): row (\d+)", result.stdout) == [("cat/3.jpg", "1"), ("dog/7.jpg", "6")]
    assert "2 of 10 rows are bad" in result.stderr


def test_bench_counts_the_samples_of_the_timed_epochs(photos, tmp_path):
    file = pipeline(tmp_path / "p.json", photos, BATCH)
    [report] = lines("bench", file, "--epochs", 3, "--threads", 3, "--json")
    assert (report["samples"], report["epochs"], report["threads"]) == (30, 3, 3)
    assert report["samples_per_second"] == pytest.approx(30 / report["seconds"], rel=0.1)
    assert report["peak_rss_bytes"] > 2**20
    assert lines("bench", file, "--epochs", 1, "--shard", "0/4", "--json")[0]["samples"] == 2


def test_one_core_means_one_thread(photos):
    report = subprocess.check_output(
        [BUILD / "headrace", "bench", photos, "--epochs", "1", "--json"],
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
    )
    assert b'"threads": 1}' in report


def test_help_covers_every_command_and_parameter():
    overview, reference = run("help").stdout, run("help", "--markdown").stdout
    operators = run("ops", "--markdown").stdout
    assert overview == run("--help").stdout
    for command in ("convert", "inspect", "verify", "cat", "bench"):
        assert f"\n  {command} " in overview
        assert "--threads N" in run(command, "--help").stdout
    for entry in lines("help", "--json")[0]:
        assert entry["name"] in overview.split()
        page = operators if entry["kind"] == "operator" else reference
        assert all(param["doc"] and f"| `{param['name']}` |" in page for param in entry["params"])
    assert "scale ([0.08, 1]): a list of 2" in run("help", "random_resized_crop").stdout


def test_the_bar_shows_only_on_a_terminal(photos, tmp_path):
    file = pipeline(tmp_path / "p.json", photos, transforms("decode"), {"op": "repeat", "count": 10**9})
    command = [BUILD / "headrace", "bench", file, "--threads", "1"]
    screen, terminal = pty.openpty()
    piped = subprocess.Popen(command, stdout=terminal, stderr=subprocess.PIPE)
    watched = subprocess.Popen(command, stderr=terminal)
    shown = b""
    try:
        while shown.count(b" left") < 3 and select.select([screen], [], [], 60)[0]:
            shown += os.read(screen, 1000)
    finally:
        piped.kill()
        watched.kill()
        watched.wait()
        os.close(screen)
        os.close(terminal)
    assert re.search(rb"\rwarm-up \[-+\] \d+/10000000000, \d+:\d\d left", shown)
    assert piped.communicate()[1] == b""
