"""A file that changes while it is being read gives the old rows or an error: no signal, and no other row."""

import gzip
import io
import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from command import BUILD, pipeline, run, transforms
from samples import encode, idx, noise, write_files
from sounds import wav

ROWS, EPOCHS = 100, 30
PREFETCH = {"op": "prefetch", "size": 1}


def words(seed):
    """Rows of 3 kB, so that a file is more than any reader keeps at hand."""
    return [row.tobytes().hex() for row in noise(ROWS, 1500, seed=seed)]


def lines_of(pattern, seed, head=""):
    return (head + "".join(pattern.format(word) + "\n" for word in words(seed))).encode()


def npy(seed):
    file = io.BytesIO()
    np.save(file, noise(ROWS, 3000, seed=seed))
    return file.getvalue()


def converted(name):
    def make(seed, folder):
        write_files(folder, {"rows.npy": npy(seed)})
        run("convert", folder / "rows.npy", folder / name)

    return make


def written(name, contents, others=None):
    return lambda seed, folder: write_files(folder, {name: contents(seed), **(others or {})})


LABELS = {"train-labels-idx1-ubyte": idx(np.zeros(ROWS, np.uint8))}

# The file that changes, how to make it, and the source's path if that is another.
SOURCES = {
    "records": ("a.mindrecord", converted("a.mindrecord")),
    "tfrecord": ("a.tfrecord", converted("a.tfrecord")),
    "tar": ("a.tar", converted("a.tar")),
    "csv": ("a.csv", written("a.csv", lambda seed: lines_of("1,x{}", seed, "id,word\n"))),
    "jsonl": ("a.jsonl", written("a.jsonl", lambda seed: lines_of('{{"word": "{}"}}', seed))),
    "text": ("a.txt", written("a.txt", lambda seed: lines_of("{}", seed))),
    "gzip": ("a.txt.gz", written("a.txt.gz", lambda seed: gzip.compress(lines_of("{}", seed), 0))),
    "npy": ("a.npy", written("a.npy", npy)),
    "tokens": ("a.u16", written("a.u16", lambda seed: noise(ROWS, 2048, seed=seed).tobytes())),
    "cifar": (
        "data_batch_1.bin",
        written("data_batch_1.bin", lambda seed: (noise(ROWS, 3073, seed=seed) % 10).tobytes()),
        ".",
    ),
    "mnist": (
        "train-images-idx3-ubyte",
        written("train-images-idx3-ubyte", lambda seed: idx(noise(ROWS, 28, 28, seed=seed)), LABELS),
        ".",
    ),
}
READ_WHEN_OPENED = {"mnist", "records' index"}
SOURCES["records' index"] = ("a.mindrecord.db", converted("a.mindrecord"), "a.mindrecord")

CHANGES = {
    "emptied": lambda path, other: os.truncate(path, 0),
    "halved": lambda path, other: os.truncate(path, path.stat().st_size // 2),
    "rewritten": lambda path, other: path.write_bytes(other.read_bytes()),
    "replaced": lambda path, other: other.replace(path),
}


def cat_and_change(path, epochs, change):
    """The pipe is full long before the end, so most rows are read after the change."""
    command = [BUILD / "headrace", "cat", path, "--epochs", str(epochs), "--threads", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        first = process.stdout.read(1)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        time.sleep(0.011)  # a tick of the slowest clock, for the file's time and the reader's look at it
        change()
        process.send_signal(signal.SIGCONT)
        rest, messages = process.communicate()
    return process.returncode, (first + rest).decode().splitlines(), messages.decode()


@pytest.mark.parametrize("kind", SOURCES)
def test_a_file_of_many_rows(tmp_path, kind):
    name, make, *source = SOURCES[kind]
    shuffle = [] if kind == "gzip" else [{"op": "shuffle"}]
    path = pipeline(tmp_path / "p.json", tmp_path / "data" / (source or [name])[0], *shuffle, PREFETCH)
    make(0, tmp_path / "data")
    make(1, tmp_path / "other")
    file, other = tmp_path / "data" / name, tmp_path / "other" / name
    old = file.read_bytes()
    epochs = EPOCHS if len(run("cat", path, "--limit", 1).stdout) < 1000 else 3
    wanted = run("cat", path, "--epochs", epochs).stdout.splitlines()

    for how, change in CHANGES.items():
        file.write_bytes(old)
        status, printed, messages = cat_and_change(path, epochs, lambda change=change: change(file, other))
        assert printed == wanted[: len(printed)], how
        if kind in READ_WHEN_OPENED or how == "replaced":  # the open file lives on
            assert (status, len(printed)) == (0, len(wanted)), how
        else:
            assert status == 1 and name in messages and "while it was being read" in messages, (how, messages)


PICTURE = encode(noise(16, 16, 3), "JPEG")
ENTRY = {"source": "a/1.jpg", "usage": "train", "annotation": [{"type": "image_classification", "name": "a"}]}
FILES_OF_ONE_ROW = {
    "pictures": (".", "decode", "image", {"a/1.jpg": PICTURE}),
    "sounds": (".", "decode_audio", "audio", {"a/1.wav": wav(noise(1, 500).astype(np.int16))}),
    "listed": (
        "a.manifest",
        "decode",
        "image",
        {"a/1.jpg": PICTURE, "a.manifest": json.dumps(ENTRY).encode()},
    ),
}


@pytest.mark.parametrize("how", ["emptied", "halved"])
@pytest.mark.parametrize("kind", FILES_OF_ONE_ROW)
def test_a_file_of_one_row(tmp_path, kind, how):
    source, decode, column, files = FILES_OF_ONE_ROW[kind]
    folder = write_files(tmp_path / "data", files)
    path = pipeline(tmp_path / "p.json", folder / source, transforms(decode, column=column), PREFETCH)
    name = next(iter(files))
    wanted = run("cat", path).stdout.splitlines()
    status, printed, messages = cat_and_change(path, 10**6, lambda: CHANGES[how](folder / name, None))
    assert set(printed) == set(wanted)
    assert status == 1 and name in messages
