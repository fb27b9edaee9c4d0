"""Pictures with boxes, masks and key points: writing them as a record file, and reading all of a row back."""

import json
import struct
import tempfile
from pathlib import Path

import numpy as np
from command import lines, pipeline

PAGE = 1 << 22


def describe(name, values):
    """The column and its field. An axis is unknown where the rows differ."""
    if isinstance(values[0], bytes):
        return {"name": name, "field": name, "dtype": "bytes", "shape": []}, {"type": "bytes"}
    axes = zip(*(value.shape for value in values), strict=True)
    shape = [lengths[0] if len(set(lengths)) == 1 else -1 for lengths in axes]
    dtype = values[0].dtype.name
    field = {"type": dtype, "shape": shape if shape.count(-1) < 2 else [-1]}
    column = {"name": name, "field": name, "dtype": dtype, "shape": shape}
    return column, {"type": "bytes"} if dtype == "uint8" else field


def shapes_record(row, columns):
    """A MessagePack map of the shapes that do not follow from a length."""
    names = [column["name"] for column in columns if column["shape"].count(-1) > 1]
    record = bytes([0x80 + len(names)])
    for name in names:
        key, shape = f"{name}.shape".encode(), row[name].shape
        record += bytes([0xA0 + len(key)]) + key + bytes([0x90 + len(shape)])
        record += b"".join(struct.pack(">BH", 0xCD, length) for length in shape)
    return record


def blob_record(row, columns):
    parts = [row[column["name"]] for column in columns]
    parts = [part if isinstance(part, bytes) else part.tobytes() for part in parts]
    return b"".join(struct.pack(">Q", len(part)) + part for part in parts)


def prefixed(record):
    return struct.pack("<Q", len(record)) + record


def write_rows(path, rows):
    """Each row has two or more columns: bytes, or arrays of uint8 or floats."""
    columns, fields = zip(
        *(describe(name, [row[name] for row in rows]) for name in sorted(rows[0])), strict=True
    )
    pages = [b"".join(prefixed(make(row, columns)) for row in rows) for make in (shapes_record, blob_record)]
    names = [column["name"] for column in columns]
    alike = {"page_type_id": 0, "row_group_ids": [{"id": 0, "offset": 0}], "shard_id": 0, "start_row_id": 0}
    extension = {"batched": False, "classes": [], "picture_column": None, "set_id": "0" * 16, "version": 1}
    header = {
        "header_size": PAGE,
        "page_size": PAGE,
        "page": [
            {
                "page_id": i,
                "page_type": kind,
                "page_size": len(pages[i]),
                "end_row_id": i * len(rows),
                **alike,
            }
            for i, kind in enumerate(["RAW_DATA", "BLOB_DATA"])
        ],
        "schema": [{"blob_fields": names, "desc": "", "schema": dict(zip(names, fields, strict=True))}],
        "index_fields": [],
        "shard_addresses": [path.name],
        "shard_id": 0,
        "version": "3.0",
        "headrace": {"columns": columns, **extension},
    }
    with path.open("wb") as file:
        for index, part in enumerate([prefixed(json.dumps(header).encode()), *pages]):
            file.seek(index * PAGE)
            file.write(part)
    return path


def read_rows(source, *stages, flags=(), **keys):
    """Every line that the pipeline gives, with arrays as arrays."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        printed = lines("cat", pipeline(folder / "p.json", source, *stages, **keys), "--npy", folder, *flags)
        return [
            {
                column: np.load(folder / f"{i}.{column}.npy") if isinstance(value, dict) else value
                for column, value in line.items()
            }
            for i, line in enumerate(printed)
        ]
