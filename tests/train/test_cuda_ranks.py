"""Simulated GPUs with a stand-in for NCCL, against one process on the CPU."""

import json

import pytest
from command import BUILD, lines
from loader_gpu import ENVIRONMENT, SIMULATOR, needs_simulator
from ranks import launch, needs_mpi
from training import idx_folder, recipe, stages

pytestmark = [
    needs_mpi,
    needs_simulator,
    pytest.mark.skipif(
        not (SIMULATOR / "libnccl.so.2").exists(), reason="the stand-in for NCCL was not built"
    ),
]

WITH_STAND_IN = {**ENVIRONMENT, "LD_LIBRARY_PATH": str(SIMULATOR)}
LAYERS = [
    {"op": "conv2d", "filters": 4, "size": 3, "bias": False},
    {"op": "batch_norm"},
    {"op": "relu"},
    {"op": "flatten"},
    {"op": "dropout", "rate": 0.3},
    {"op": "dense", "units": 7, "bias": False, "shard": True},
    {"op": "batch_norm"},
    {"op": "tanh"},
    {"op": "dense", "units": 3},
]
ATTENDING = [
    {"op": "flatten"},
    {"op": "embedding", "count": 256, "features": 8, "shard": True},
    {"op": "transformer_block", "heads": 2, "hidden": 8, "dropout": 0.2},
    {"op": "flatten"},
    {"op": "dense", "units": 3},
]


def on_gpus(ranks, *arguments, status=0, **variables):
    command = BUILD / "headrace", *arguments, "--device", "cuda"
    return launch(ranks, *command, status=status, env=WITH_STAND_IN | variables)


def training(folder, out, layers=LAYERS):
    """An epoch's batches have 5, 5, 5 and 2 rows, and the last leaves one of three ranks without any."""
    keys = {"pipeline": stages({"op": "shuffle"}, batch=5), "eval_pipeline": stages(batch=3)}
    if layers is ATTENDING:  # each pixel is an id
        keys = {key: {"stages": [{"op": "batch", "size": 5}]} for key in keys}
    path = recipe(folder / "recipe.json", **keys, layers=layers, learning_rate=0.01, epochs=2)
    data = folder / "data" if (folder / "data").exists() else idx_folder(folder / "data", train=17, test=4)
    return "train", path, "--data", data, "--out", folder / out, "--json", "--log-every", 1, "--threads", 1


def losses(reports):
    return [report[key] for report in reports for key in ("loss", "eval_loss") if report.get(key) is not None]


@pytest.mark.parametrize(
    ("ranks", "layers", "flags"),
    [(2, LAYERS, []), (3, LAYERS, ["--shard-optimizer"]), (2, LAYERS, ["--eager"]), (2, ATTENDING, [])],
)
def test_gpus_track_one_cpu(tmp_path, ranks, layers, flags):
    want = losses(lines(*training(tmp_path, "one", layers=layers)))
    output, _ = on_gpus(ranks, *training(tmp_path, "several", layers=layers), *flags)
    assert len(want) >= 8
    assert losses(map(json.loads, output.splitlines())) == pytest.approx(want, abs=1e-4, rel=0)


def test_the_collectives_give_the_known_values():
    output, _ = on_gpus(2, "bench", "--collectives", "--max-bytes", 256, "--seconds", 1e-6)
    assert [line.split()[0] for line in output.splitlines()] == [
        "all_reduce",
        "all_gather",
        "reduce_scatter",
        "broadcast",
    ]


@pytest.mark.parametrize("call", ["0", "30"])
def test_a_failure_of_the_network_on_one_rank_ends_all(tmp_path, call):
    _, errors = on_gpus(2, *training(tmp_path, "run"), status=1, HEADRACE_SIMULATED_NCCL_FAILS=call)
    assert errors.count("headrace: error") == 1
    assert "NCCL says: the network has failed" in errors
