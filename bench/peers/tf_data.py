"""tf.data, with the fused decode_and_crop_jpeg, and a parallel, unordered map and a prefetch on AUTOTUNE.

It keeps TensorFlow's defaults, which are its fast path: no antialiasing, and HWC. Its sampler also draws
smaller crops from the same ranges: 36% of a 500 x 375 photo on average, where torchvision's draws 44%.
"""

from collections.abc import Iterator, Sized
from typing import Any

import tensorflow as tf

from bench import recipes
from bench.peers.timing import Job, labelled_files, serve


def load(path: Any, label: Any) -> tuple[Any, Any]:
    jpeg = tf.io.read_file(path)
    corner, size, _ = tf.image.sample_distorted_bounding_box(
        tf.io.extract_jpeg_shape(jpeg),
        bounding_boxes=tf.zeros([1, 0, 4]),
        min_object_covered=0.0,
        aspect_ratio_range=recipes.CROP_RATIO,
        area_range=recipes.CROP_AREA,
        max_attempts=recipes.CROP_ATTEMPTS,
        use_image_if_no_bounding_boxes=True,
    )
    image = tf.io.decode_and_crop_jpeg(jpeg, tf.concat([corner[:2], size[:2]], axis=0), channels=3)
    image = tf.image.resize(image, [recipes.SIDE, recipes.SIDE])
    image = tf.image.random_flip_left_right(image)
    # Constants of the full shape, because broadcasting along an axis of three is slow.
    shape = [recipes.SIDE, recipes.SIDE, 3]
    mean = tf.broadcast_to(recipes.MEAN, shape)
    scale = tf.broadcast_to([1 / std for std in recipes.STD], shape)
    return (image - mean) * scale, label


def batches(job: Job) -> Iterator[Sized]:
    options = tf.data.Options()
    options.deterministic = False
    options.threading.private_threadpool_size = job.threads
    options.threading.max_intra_op_parallelism = 1

    files = labelled_files(job.folder)
    paths = [path for path, _ in files]
    labels = [label for _, label in files]
    dataset = tf.data.Dataset.from_tensor_slices((paths, labels)).shuffle(len(files)).repeat()
    dataset = dataset.map(load, num_parallel_calls=tf.data.AUTOTUNE)
    dataset = dataset.batch(recipes.BATCH, drop_remainder=True).prefetch(tf.data.AUTOTUNE)
    for images, _ in dataset.with_options(options):
        yield images


if __name__ == "__main__":
    serve(batches, tf.__version__)
