"""Small conversions to interrupt, and what their output folders hold."""

import json
import subprocess

import numpy as np
from command import BUILD, pipeline
from faults import run_with_fault
from samples import encode, scene, write_files

EVERY_ROW = ["--checkpoint-seconds", 0]


def start(*args):
    command = [BUILD / "headrace", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process):
    stdout, stderr = process.communicate(timeout=600)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run_any(*args):
    """A run that may fail."""
    return finish(start(*args))


def contents(folder, hidden=True):
    """Every file's bytes, by its path within `folder`."""
    files = [file for file in folder.rglob("*") if file.is_file() and (hidden or file.name[0] != ".")]
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def photos(folder, seeds):
    """JPEGs that are large enough for seek entries."""
    files = {f"a/{seed:02}.jpg": encode(scene(160, 200, seed), "JPEG", quality=95) for seed in seeds}
    return write_files(folder, files)


def numbers(path, count, *stages, **keys):
    return pipeline(path, {"op": "range", "count": count}, *stages, **keys)


def large_rows(folder, megabytes):
    """A row of each size. Past 8 MiB in all, MindRecord's rows go into pages as they come."""
    pattern = np.arange(251, dtype=np.uint8)
    rows = [np.resize(pattern + row, int(size * 2**20)) for row, size in enumerate(megabytes)]
    return write_files(folder, {f"a/{row:02}.png": data.tobytes() for row, data in enumerate(rows)})


def kill_after(share, folder, args, reset):
    """Kills the command after this share of the I/O calls of a whole run, whose output it returns."""
    reset()
    whole = run_with_fault(folder.parent, args)
    assert whole.status == 0, whole.stderr
    unbroken = contents(folder)
    reset()
    assert run_with_fault(folder.parent, args, f"kill {int(share * whole.totals.io_calls)}").was_killed
    return unbroken


def kill_when(condition, folder, args, reset):
    """Kills the command at the last I/O call after which `condition()` holds."""
    reset()
    for call in range(run_with_fault(folder, args).totals.io_calls, 0, -1):
        reset()
        if run_with_fault(folder, args, f"kill {call}").was_killed and condition():
            return
    raise AssertionError("the condition never holds")


def edit_pipeline(file, **keys):
    file.write_text(json.dumps({**json.loads(file.read_text()), **keys}))
