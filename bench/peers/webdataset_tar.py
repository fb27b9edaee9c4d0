"""webdataset in one process, with only the stages that the work needs: no decoder, and no collation."""

from collections.abc import Iterator, Sized
from importlib.metadata import version

import webdataset

from bench.duels import containers
from bench.peers.timing import Job, serve


def batches(job: Job) -> Iterator[Sized]:
    dataset = webdataset.DataPipeline(
        webdataset.SimpleShardList(f"{job.folder}/{containers.TAR}"),
        webdataset.tarfile_to_samples(),
        lambda samples: ((sample["jpg"], int(sample["cls"])) for sample in samples),
        webdataset.batched(containers.BATCH, collation_fn=None),
    )
    while True:
        yield from dataset


if __name__ == "__main__":
    serve(batches, version("webdataset"))
