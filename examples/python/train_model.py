"""Trains a small convolutional network on Fashion-MNIST. Run it again after Ctrl-C, and it goes on."""

import argparse

import headrace as hr
from headrace import nn


class Printer(hr.Callback):
    def on_epoch(self, report: hr.EpochReport) -> None:
        print(f"epoch {report.epoch}: loss {report.loss:.4f}, accuracy {report.accuracy:.4f}")


def batches(rows: hr.Pipeline) -> hr.Pipeline:
    return rows.map("image", hr.normalize(mean=[73], std=[90]), hr.hwc_to_chw()).batch(64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--out", default="runs/example")
    parser.add_argument("--epochs", type=int, default=3)
    args = parser.parse_args()

    network = nn.Sequential(
        nn.Conv2d(16, 3),
        nn.BatchNorm(),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Dense(10),
    )
    optimizer = hr.optim.adam_weight_decay(3e-3, decay_biases=False, schedule=hr.optim.cosine(warmup=0.05))
    model = hr.Model(network, "softmax_cross_entropy", optimizer, metrics=["top_2", "f1"])

    training, test = batches(hr.mnist(args.data).shuffle()), batches(hr.mnist(args.data, usage="test"))
    model.train(training, args.epochs, eval_data=test, callbacks=[Printer()], out=args.out, resume=True)
    print(model.eval(test))


if __name__ == "__main__":
    main()
