"""Writes the folders of stored/ that are missing, with the present build. One that exists is never touched.

Usage: python tests/promises/write_stored.py
"""

import ctypes
import json
import os
import shutil
import sys
import tempfile
import zlib
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import numpy as np
import stored
from binding import hr
from command import BUILD, pipeline, run
from conversions import EVERY_ROW, contents, kill_after, kill_when, numbers
from faults import restorer
from samples import encode
from stored import RECORDS, STORED
from stores.settings import inherited
from training import write_checkpoint


def records(out):
    columns = {**stored.COLUMNS, "photo": "bytes", "photo_crc": "uint32"}
    with hr.RecordWriter(out / RECORDS.name, columns, classes=stored.CLASSES, shards=2) as writer:
        for number in range(stored.ROWS):
            photo = encode(stored.picture(number), "JPEG", quality=100)
            writer.write({**stored.row(number), "photo": photo, "photo_crc": zlib.crc32(photo)})


def schemas(out):
    rows = pipeline(Path("p.json"), RECORDS, {"op": "project", "columns": list(stored.COLUMNS)})
    for extension in "tfrecord", "tar", "lmdb":
        run("convert", rows, out / f"set.{extension}")


def list_of_renames(out):
    """Three shards of 4 rows were being replaced by two of 9, and the first new file has its name."""
    run("convert", numbers(Path("old.json"), 4), out / "set.mindrecord", "--shards", 3)
    old = contents(out)
    replacing = ["convert", numbers(Path("new.json"), 9), out / "set.mindrecord", "--shards", 2, "--force"]

    def is_half_done():
        return sum(data != old[name] for name, data in contents(out, hidden=False).items()) == 1

    kill_when(is_half_done, out, replacing, restorer(out))


def conversion_checkpoint(out):
    converting = ["convert", numbers(Path("p.json"), 9), out / "set.tfrecord", *EVERY_ROW]
    kill_after(0.5, out, converting, restorer(out))


def disk_cache(out):
    run("cat", stored.caching_pipeline(Path.cwd(), out), "--threads", 1)
    (out / "headrace-cache.mdb-lock").unlink()


def store_cache(out):
    variables = {**inherited(), "HEADRACE_STORE_CACHE": str(out), "HEADRACE_STORE_CACHE_SIZE": "4M"}
    with stored.serving("lines.txt", "\n".join(stored.short_lines("kept")).encode()) as url:
        run("cat", url, env=variables)


def offset_index(name, out):
    extension = name.partition("_")[0]
    with stored.serving(f"long.{extension}", stored.long_file(extension)) as url:
        run("inspect", url, env={**inherited(), "XDG_CACHE_HOME": str(Path.cwd())})
    shutil.copytree(Path("headrace", "offsets"), out, dirs_exist_ok=True)


class TextArgument(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("kind", ctypes.c_int),
        ("unused", ctypes.c_int64 * 2),
        ("text", ctypes.c_char_p),
    )


def stopped_run(out):
    """Through the library, since only a callback can stop a run at an exact step."""
    Path("recipe.json").write_text(json.dumps(stored.RECIPE))
    write_checkpoint(Path("first.safetensors"), stored.FIRST_WEIGHTS)
    stored.copy_of("records_1", Path.cwd())
    options = {b"data": b"records_1/set.mindrecord", b"from": b"first.safetensors", b"out": b"run"}
    arguments = [TextArgument(name, 4, text=text) for name, text in options.items()]

    @ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.POINTER(ctypes.c_uint64))
    def goes_on(_, report):
        return report[1] < stored.STOPPED_AFTER

    callbacks = (ctypes.c_void_p * 3)(ctypes.cast(goes_on, ctypes.c_void_p))
    error, ended_arguments = ctypes.create_string_buffer(1024), (TextArgument * 4)(*arguments)
    train = ctypes.CDLL(BUILD / "libheadrace.so").hr_train_with
    assert train(b"recipe.json", ended_arguments, None, callbacks, error) == 0, error.value
    shutil.copytree("run", out, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))


def checkpoint(out):
    stopped_run(Path("whole"))
    shutil.copy("whole/checkpoint.safetensors", out)


def models(out):
    for name in "model.onnx", "model.mindir":
        run("model", "convert", STORED / "run_1", out / name)
    run("model", "quantize", out / "model.onnx", out / "int8.onnx", "--calibrate", RECORDS)


def dump(out):
    np.save("x.npy", stored.INPUTS)
    run("model", "dump", STORED / "models_1" / "model.onnx", out / "model.dump", "--input", "x.npy")


WRITERS = {
    "records_1": records,
    "schema_1": schemas,
    "renames_1": list_of_renames,
    "conversion_checkpoint_1": conversion_checkpoint,
    "disk_cache_1": disk_cache,
    "store_cache_1": store_cache,
    **{f"offset_index_1/{name}": partial(offset_index, name) for name in stored.INDEXES},
    "checkpoint_2": checkpoint,
    "run_1": stopped_run,
    "models_1": models,
    "dump_1": dump,
}

for name, write in WRITERS.items():
    if not (STORED / name).exists():
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            Path("out").mkdir()
            write(Path(scratch, "out"))
            shutil.move("out", STORED / name)
        print("wrote", name)
