"""tf.data on TFRecord, in the fastest form that we found for it: it parses whole batches."""

from collections.abc import Iterator, Sized

import tensorflow as tf

from bench.duels import containers
from bench.peers.timing import Job, serve

FEATURES = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}


def batches(job: Job) -> Iterator[Sized]:
    options = tf.data.Options()
    options.deterministic = False
    options.threading.private_threadpool_size = job.threads
    options.threading.max_intra_op_parallelism = 1

    dataset = tf.data.TFRecordDataset(f"{job.folder}/{containers.TFRECORD}").repeat()
    dataset = dataset.batch(containers.BATCH, drop_remainder=True)
    dataset = dataset.map(lambda records: tf.io.parse_example(records, FEATURES))
    for batch in dataset.with_options(options):
        yield batch["image"]


if __name__ == "__main__":
    serve(batches, tf.__version__)
