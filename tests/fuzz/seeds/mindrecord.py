"""Sets that the command writes, with their padding taken out."""

import json
import sqlite3
import struct
import tempfile
from contextlib import closing
from pathlib import Path

from command import pipeline, run, transforms
from fuzzing import joined

HEADER_SIZE, PAGE_SIZE = 4096, 512
ROWS = [
    {"label": i, "name": name, "score": i / 4, "ids": [i, 300, 70000, 1 << 40], "grid": [[i] * 2] * (i + 1)}
    for i, name in enumerate("abcé")
]


def small_index(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA page_size=512; VACUUM")
    return path.read_bytes()


def taken_apart(shard, names):
    """The header, for the target's geometry, and the pages with the checksums as the last."""
    stored = shard.read_bytes()
    header = json.loads(stored[8 : 8 + struct.unpack_from("<Q", stored)[0]])
    starts = [header["header_size"] + page["page_id"] * header["page_size"] for page in header["page"]]
    pages = [stored[at : at + page["page_size"]] for at, page in zip(starts, header["page"], strict=True)]
    assert all(len(page) <= PAGE_SIZE for page in pages)
    if checksums_at := header["headrace"].get("checksums_at"):
        header["headrace"]["checksums_at"] = HEADER_SIZE + len(pages) * PAGE_SIZE
        pages.append(stored[checksums_at:])
    return header | {"header_size": HEADER_SIZE, "page_size": PAGE_SIZE, "shard_addresses": names}, pages


def text_of(header):
    return json.dumps(header, separators=",:").encode()


def pipelines(folder):
    rows = folder / "rows.jsonl"
    rows.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    yield pipeline(folder / "p.json", rows)
    yield pipeline(folder / "p.json", rows, transforms("unicode_char_tokenizer", column="name"))
    columns = ["a:bool", "b:float16:2", "c:uint8:2x2", "d:uint64", "e:float32", "label:int16", "g:int8:3"]
    yield pipeline(folder / "p.json", {"op": "random", "total_rows": 3, "columns": columns})
    (folder / "photos/cat").mkdir(parents=True)
    (folder / "photos/cat/\udcff.png").write_bytes(b"picture")
    yield folder / "photos"


def seeds():
    with tempfile.TemporaryDirectory() as name:
        shard = Path(name) / "a.mindrecord"
        for number, source in enumerate(pipelines(Path(name))):
            run("convert", source, shard, "--force", "--no-seek-index")
            header, pages = taken_apart(shard, ["a.mindrecord0"])
            index = small_index(Path(f"{shard}.db"))
            for use in range(4) if number == 0 else [0]:
                yield bytes([use]) + joined(index, text_of(header), b"", *pages)
            yield b"\3" + joined(b"", text_of(header), b"", *pages)
            plain = {key: value for key, value in header.items() if key != "headrace"}
            yield b"\0" + joined(b"", text_of(plain), b"", *pages)
    header["shard_addresses"].append("a.mindrecord1")
    yield b"\0" + joined(b"", text_of(header), text_of(header | {"shard_id": 1}), *pages)
    yield b"\4" + struct.pack("<Q", len(text_of(header))) + text_of(header)
    yield b"\4" + bytes(16) + b"AES-GCMENCRYPT"
