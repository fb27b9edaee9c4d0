"""Reading the photos from TFRecord and from tar: every byte and label reaches a batch, undecoded."""

import io
import itertools
import json
import subprocess
import tarfile
from pathlib import Path
from typing import Any

from bench.duel import Duel, Rival
from bench.machine import HEADRACE

ROWS = 2000
BATCH = 50
TFRECORD = "photos.tfrecord"
TAR = "photos.tar"
KEEP = {"op": "project", "columns": ["image", "label"]}


def write_tfrecord(photos: Path, folder: Path) -> None:
    stages = [KEEP, {"op": "repeat", "count": -1}, {"op": "take", "count": ROWS}]
    description = folder / "photos.json"
    description.write_text(json.dumps({"source": {"path": str(photos.resolve())}, "stages": stages}))
    subprocess.run([HEADRACE, "convert", description, folder / TFRECORD], check=True, capture_output=True)


def write_tar(photos: Path, folder: Path) -> None:
    """With plain ustar headers, which Python's tarfile reads fastest."""
    classes = sorted(path for path in photos.iterdir() if path.is_dir())
    files = [(file, label) for label, path in enumerate(classes) for file in sorted(path.iterdir())]
    with tarfile.open(folder / TAR, "w", format=tarfile.USTAR_FORMAT) as archive:
        for row, (file, label) in zip(range(ROWS), itertools.cycle(files)):
            for suffix, data in (("jpg", file.read_bytes()), ("cls", b"%d" % label)):
                member = tarfile.TarInfo(f"{row:06}.{suffix}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


def reading(path: Path) -> dict[str, Any]:
    return {"source": {"path": str(path)}, "stages": [KEEP, {"op": "batch", "size": BATCH}]}


TFRECORD_DUEL = Duel(
    name="tfrecord",
    title="The photos from TFRecord, in order: check the checksums, parse, batch 50.",
    pipeline=lambda folder: reading(folder / TFRECORD),
    rival=Rival("tf.data", "tf_data_records", "tensorflow"),
    ratio=2,
    write_data=write_tfrecord,
    needs_photos=True,
)

TAR_DUEL = Duel(
    name="tar",
    title="The photos from a tar file, in order: group the members, parse the label, batch 50.",
    pipeline=lambda folder: reading(folder / TAR),
    rival=Rival("webdataset", "webdataset_tar", "containers"),
    ratio=5,
    write_data=write_tar,
    needs_photos=True,
)
