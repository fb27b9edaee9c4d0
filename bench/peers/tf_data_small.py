"""tf.data on small rows, in the fastest form that we found for it.

It maps after batching, because a map of each row, parallel or not, is ten times slower or more. It shuffles
through a buffer, where Headrace permutes all the rows.
"""

from collections.abc import Iterator, Sized

import tensorflow as tf

from bench.duels import small_rows
from bench.peers.timing import Job, serve

SHUFFLE_BUFFER = 10_000


def batches(job: Job) -> Iterator[Sized]:
    options = tf.data.Options()
    options.deterministic = False
    options.threading.private_threadpool_size = job.threads
    options.threading.max_intra_op_parallelism = 1

    dataset = tf.data.Dataset.range(small_rows.ROWS).shuffle(SHUFFLE_BUFFER).repeat()
    dataset = dataset.batch(small_rows.BATCH, drop_remainder=True)
    dataset = dataset.map(lambda rows: tf.cast(rows, tf.float32) * small_rows.SCALE)
    yield from dataset.with_options(options)


if __name__ == "__main__":
    serve(batches, tf.__version__)
