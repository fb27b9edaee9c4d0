"""Ctrl-C. Each run here would go on for ever, so a generous time-out tells a hang."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from command import BUILD, lines, pipeline, transforms
from samples import picture_folder
from training import idx_folder, recipe, stages

PATIENCE = 30
MANY = {"op": "range", "count": 10**15}
NEVER = {"op": "filter", "column": "index", "value": -1}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def running(*args):
    """Gives the process once its workers have started."""
    with subprocess.Popen(
        [BUILD / "headrace", *map(str, args), "--threads", "3"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: len(list(Path(f"/proc/{process.pid}/task").iterdir())) > 3)
            yield process
        finally:
            process.kill()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    return process.wait(PATIENCE)


@pytest.mark.parametrize("command", ["cat", "bench", "inspect", "verify"])
def test_a_command_with_nothing_to_save_dies_of_it(tmp_path, command):
    with running(command, pipeline(tmp_path / "p.json", MANY, NEVER)) as process:
        assert interrupt(process) == -signal.SIGINT


def test_cat_saves_its_state_while_a_filter_passes_nothing(tmp_path):
    file, state = pipeline(tmp_path / "p.json", MANY, {"op": "repeat"}, NEVER), tmp_path / "state.json"
    with running("cat", file, "--save-state", state) as process:
        assert interrupt(process) == 130
    assert json.loads(state.read_text())["taken"] == 0


def test_cat_saves_its_state_while_every_row_is_skipped(tmp_path):
    folder, state = picture_folder(tmp_path / "set", [b"text"]), tmp_path / "state.json"
    file = pipeline(
        tmp_path / "p.json", folder, {"op": "repeat"}, transforms("decode"), on_error="skip", max_bad_share=1
    )
    with running("cat", file, "--save-state", state) as process:
        assert interrupt(process) == 130
    assert state.exists()


def test_cat_saves_the_position_after_its_last_line_while_nobody_reads(tmp_path):
    if b"__tsan_init" in (BUILD / "headrace").read_bytes():
        pytest.skip("ThreadSanitizer holds a signal back until the blocked write returns")
    file, state = pipeline(tmp_path / "p.json", MANY), tmp_path / "state.json"
    with running("cat", file, "--save-state", state) as process:
        time.sleep(0.3)  # for the pipe and the queue to fill
        assert interrupt(process) == 130
        printed = process.stdout.read().decode().splitlines()
    assert printed == [json.dumps({"index": i}) for i in range(len(printed))]
    assert lines("cat", file, "--resume", state, "--limit", 1) == [{"index": len(printed)}]


def test_convert_leaves_nothing_while_a_filter_passes_nothing(tmp_path):
    file = pipeline(tmp_path / "p.json", MANY, NEVER)
    with running("convert", file, tmp_path / "out.mindrecord") as process:
        assert interrupt(process) == 130
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("stuck", [[], [{"op": "filter", "column": "label", "value": -1}]])
def test_train_ends_in_an_epoch_and_while_it_counts_one(tmp_path, stuck):
    path = recipe(tmp_path / "r.json", pipeline=stages({"op": "repeat", "count": 10**9}, *stuck))
    with running(
        "train", path, "--data", idx_folder(tmp_path / "data"), "--out", tmp_path / "out"
    ) as process:
        assert interrupt(process) == 130
