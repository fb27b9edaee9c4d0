"""Starting from weights that come from elsewhere."""

import numpy as np
import pytest
from command import failure, lines, run
from training import idx_folder, read_checkpoint, recipe

LAYERS = [
    {"op": "conv2d", "name": "conv", "filters": 2, "size": 3, "bias": False},
    {"op": "batch_norm", "name": "bn"},
    {"op": "global_avg_pool2d"},
    {"op": "dense", "name": "fc", "units": 5},
]
SHAPES = {"conv.weight": (2, 1, 3, 3), "fc.weight": (5, 2), "fc.bias": (5,)}
SHAPES |= {f"bn.{role}": (2,) for role in ("weight", "bias", "running_mean", "running_var")}
WEIGHTS = {
    name: np.random.default_rng(1).uniform(0.5, 1, shape).astype(np.float32) for name, shape in SHAPES.items()
}


@pytest.fixture
def train(tmp_path):
    """Gives the arguments of a run, with `arrays` in start.npz."""
    data = idx_folder(tmp_path / "data", train=32, test=8)

    def arguments(arrays=WEIGHTS, **keys):
        np.savez(tmp_path / "start.npz", **arrays)
        path = recipe(tmp_path / "r.json", **{"layers": LAYERS, "epochs": 1, **keys})
        start = [] if "start" in keys else ["--from", tmp_path / "start.npz"]
        return "train", path, "--data", data, "--out", tmp_path / "out", *start

    return arguments


def unchanged(folder):
    trained = read_checkpoint(folder / "out/checkpoint.safetensors")[0]
    return {name for name, array in WEIGHTS.items() if np.array_equal(trained[name], array)}


def test_a_new_head_on_a_frozen_body(tmp_path, train):
    flags = "--new-head", 3, "--freeze", "*,!fc", "--json"
    result = run(*train(), *flags, "--show", "all")
    assert "first values: bn.num_batches_tracked, fc.weight, fc.bias" in result.stderr
    assert "conv2d" in result.stderr
    assert "conv2d_backprop_filter" not in result.stderr
    assert "conv2d_backprop_filter" in run(*train(), "--show", "all").stderr
    last = lines(*train(), *flags)[-1]
    assert unchanged(tmp_path) == {name for name in WEIGHTS if not name.startswith("fc")}
    saved = read_checkpoint(tmp_path / "out/checkpoint.safetensors", whole=True)[0]
    assert saved["fc.weight"].shape == (3, 2)
    assert not [name for name in saved if name.startswith(("optimizer/conv", "optimizer/bn"))]
    run("model", "convert", tmp_path / "out", tmp_path / "a.ckpt")
    for weights in "out", "a.ckpt":
        (again,) = lines("eval", tmp_path / weights, "--data", tmp_path / "data", "--json")
        assert again["eval_loss"] == last["eval_loss"]


def test_from_a_recipe_with_gradients_through_a_frozen_norm(tmp_path, train):
    theirs = {f"net.{name}": array for name, array in WEIGHTS.items()} | {"aux.weight": np.ones(1)}
    start = {"from": "start.npz", "rename": "net=", "ignore": "aux", "new": "fc.bias"}
    arguments = train(theirs, start=start, freeze="bn")
    last = lines(*arguments, "--json")[-1]
    assert unchanged(tmp_path) == {name for name in WEIGHTS if name.startswith("bn")}
    (tmp_path / "start.npz").unlink()
    (again,) = lines("eval", tmp_path / "out", "--data", tmp_path / "data", "--json")
    assert again["eval_loss"] == last["eval_loss"]


def test_every_misfit_at_once(train):
    arrays = {name: array for name, array in WEIGHTS.items() if name != "bn.bias"}
    arrays |= {"fc.bias": np.ones(4, np.float32)} | {f"stray{index}": np.ones(1) for index in range(40)}
    told = run(*train(arrays), status=1).stderr
    assert (
        '1 missing, 1 misshapen, 40 extra: the checkpoint has no "bn.bias"; "fc.bias" is float32 [4]' in told
    )
    assert all(f'takes "stray{index}"' in told for index in range(40))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--freeze", "cnv"], 'freeze: "cnv" matches no name in the model'),
        (["--freeze", "*"], "no weight is left to train"),
        (["--freeze", "*.weight,*.bias"], "no weight is left to train"),
        (["--new", "f"], 'new: "f" matches no name'),
        (["--ignore", "x"], 'ignore: "x" matches no name'),
        (["--rename", "x=y"], 'rename: "x=y" matches no name'),
        (["--rename", "fc"], "not of the form OLD=NEW"),
    ],
)
def test_a_wrong_pattern(train, flags, words):
    assert words in failure(*train(), *flags, status=2)
