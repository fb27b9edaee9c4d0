"""The recipes under models/, each with a little generated data in the form that it reads."""

import json

import numpy as np
from command import ROOT
from sounds import signal, wav
from training import idx_folder, photo_folder

MODELS = ROOT / "models"


def fashion(folder):
    return idx_folder(folder, train=40, test=4, side=28)


def cifar(folder):
    records = np.random.default_rng(0).integers(0, 10, (4, 3073), dtype=np.uint8)
    for name in "data_batch_1.bin", "test_batch.bin":
        (folder / name).write_bytes(records.tobytes())
    return folder


def photos(folder):
    return photo_folder(folder, ["a", "b", "c", "d"])


def passengers(folder):
    rows = [
        f"{i % 2},{i % 3 + 1},{('male', 'female')[i % 2]},{i or ''},0,{i % 4},{i / 4}\n" for i in range(50)
    ]
    (folder / "table.csv").write_text("survived,pclass,sex,age,sibsp,parch,fare\n" + "".join(rows))
    return folder / "table.csv"


def reviews(folder):
    rows = [f"It was {'very ' * (i % 5)}{('bad', 'good')[i % 2]}.\t{i % 2}\n" for i in range(40)]
    (folder / "reviews.txt").write_text("".join(rows))
    return folder


def play(folder):
    (folder / "play.txt").write_text("".join(f"{i} and {i} are {2 * i}.\n" for i in range(60)))
    return folder / "play.txt"


def recordings(folder):
    for digit in range(10):
        (folder / f"{digit}_someone_0.wav").write_bytes(wav(signal(2000, seed=digit), 8000))
    return folder


def citations(folder):
    (folder / "a.content").write_text("".join(f"{i}\t{i % 2}\t1\t{i % 7}\n" for i in range(1200)))
    (folder / "a.cites").write_text("".join(f"{i}\t{i + 7}\n" for i in range(100)))
    return folder


DATA_OF = {
    **dict.fromkeys(["lenet", "fashion_mnist"], fashion),
    **dict.fromkeys(["cifar10", "vit"], cifar),
    **dict.fromkeys(["resnet18", "resnet50", "mobilenet_v2"], photos),
    "mlp": passengers,
    "sentiment_lstm": reviews,
    "gpt": play,
    "spoken_digits": recordings,
    "gcn": citations,
}


def set_up(name, folder, side):
    """The recipe, with photos cut to `side`, and the path of its data."""
    (folder / "data").mkdir()
    text = (MODELS / f"{name}.json").read_text().replace('"size": 224', f'"size": {side}')
    return json.loads(text), DATA_OF[name](folder / "data")
