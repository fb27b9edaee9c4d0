"""MindSpore's usual MNIST pipeline. Only the imports differ from what MindSpore itself would run.

python mindspore_quick_start.py /usr/share/datasets/fashion-mnist
"""

import sys

import headrace.mindspore as mindspore
from headrace.mindspore.dataset import Dataset, MnistDataset, transforms, vision


def prepare(rows: Dataset) -> Dataset:
    to_input = [
        vision.Rescale(1.0 / 255.0, 0),
        vision.Normalize(mean=(0.1307,), std=(0.3081,)),
        vision.HWC2CHW(),
    ]
    rows = rows.map(to_input, "image")
    rows = rows.map(transforms.TypeCast(mindspore.int32), "label")
    return rows.batch(64)


def main(folder: str) -> None:
    mindspore.set_seed(1)
    batches = prepare(MnistDataset(folder, usage="test"))
    print(f"{batches.get_dataset_size()} batches of {batches.get_col_names()}")

    rows, total = 0, 0.0
    for image, label in batches.create_tuple_iterator(num_epochs=1):
        if rows == 0:
            print(f"image: {image.shape} {image.dtype}; label: {label.shape} {label.dtype}")
        rows += len(label)
        total += float(image.asnumpy().mean()) * len(label)
    print(f"{rows} rows, with a mean of {total / rows:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
