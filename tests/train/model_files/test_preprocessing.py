"""The pipeline that a model carries. The model gives back its input, so predictions show what it was fed."""

import json

import numpy as np
import pytest
from command import failure, lines, pipeline, run
from onnx_files import linear, model_of, node, port, saved
from PIL import Image
from training import recipe

BATCH = {"op": "batch", "size": 2}
TABLE = "a,b,y\n1,2,0\n3,4,1\n5,6,0\n"
ROWS = [[1, 2], [3, 4], [5, 6]]
FEATURES = {"op": "map", "columns": ["a", "b"], "output_columns": "x", "transforms": [{"op": "to_features"}]}


def mapped(column, *transforms, **keys):
    return {"op": "map", "column": column, "transforms": list(transforms), **keys}


def echo(folder, dtype="float32", shape=None):
    ports = [port(name, shape, dtype) for name in ("x", "y")]
    return saved(model_of([node("Identity", "x", "y")], ports[:1], ports[1:]), folder / "echo.onnx")


def model_with(folder, eval_pipeline, dtype="float32", shape=None, **keys):
    path = recipe(folder / "recipe.json", eval_pipeline=eval_pipeline, **{"input_column": "x", **keys})
    run("model", "convert", echo(folder, dtype, shape), folder / "m.onnx", "--recipe", path)
    return folder / "m.onnx"


def fed(model, *flags):
    run("predict", model, *flags, "--output", model.with_suffix(".npy"))
    return np.load(model.with_suffix(".npy")).tolist()


def written(path, text):
    path.write_text(text)
    return path


def test_a_short_last_batch_is_predicted(tmp_path):
    model = model_with(tmp_path, {"stages": [FEATURES, {**BATCH, "drop_remainder": True}]})
    assert fed(model, "--data", written(tmp_path / "t.csv", TABLE)) == ROWS


def test_a_table_needs_no_labels(tmp_path):
    stages = [FEATURES, mapped("label", {"op": "one_hot", "num_classes": 2}), BATCH]
    model = model_with(tmp_path, {"source": {"op": "csv", "label_column": "y"}, "stages": stages})
    assert fed(model, "--data", written(tmp_path / "t.csv", "a,b\n1,2\n3,4\n5,6\n")) == ROWS


def test_an_input_that_is_also_the_label_keeps_its_maps(tmp_path):
    stages = [FEATURES, mapped("x", {"op": "slice", "slices": "::-1"}), BATCH]
    model = model_with(tmp_path, {"stages": stages}, label_column="x")
    assert fed(model, "--data", written(tmp_path / "t.csv", TABLE)) == [[2, 1], [4, 3], [6, 5]]


def sequences(path, rows, tagged=False):
    records = [{"x": row, "label": row} if tagged else {"x": row} for row in rows]
    return written(path, "".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize("to_boundary", [False, True])
def test_buckets_do_not_reorder_the_rows(tmp_path, to_boundary):
    buckets = {"op": "bucket_batch_by_length", "column": "x", "bucket_boundaries": [3, 5]}
    buckets |= {"bucket_batch_sizes": [2, 2, 2], "pad_to_bucket_boundary": to_boundary}
    model = model_with(tmp_path, {"stages": [buckets]}, "int64")
    data = sequences(tmp_path / "t.jsonl", [[1, 0, 0], [2], [3], [4, 0, 0], [5]])
    printed = lines("predict", model, "--data", data)
    assert [line["top"][0]["score"] for line in printed] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize(
    "stages",
    [
        [
            *(
                mapped(column, {"op": "pad_end", "pad_shape": [2], "pad_value": 9})
                for column in ("x", "label")
            ),
            BATCH,
        ],
        [{"op": "padded_batch", "size": 2, "columns": ["label", "x"], "pad_value": [-100, 9]}],
    ],
)
def test_labels_of_several_lengths_are_not_in_the_way(tmp_path, stages, tagged):
    data = sequences(tmp_path / "t.jsonl", [[1], [2, 3]], tagged)
    assert fed(model_with(tmp_path, {"stages": stages}, "int64"), "--data", data) == [[1, 9], [2, 3]]


def test_pictures_go_through_the_maps_from_before_a_renaming(tmp_path):
    stages = [
        mapped("image", {"op": "rescale", "scale": 2, "shift": 0}, masks="label"),
        {"op": "rename", "input_columns": "image", "output_columns": "x"},
        mapped("x", {"op": "rescale", "scale": 1, "shift": 1}),
        BATCH,
    ]
    Image.fromarray(np.uint8([[3, 4]])).save(tmp_path / "a.png")
    model = model_with(tmp_path, {"stages": stages}, shape=["batch", 1, 2, 1])
    assert fed(model, "--pictures", tmp_path / "a.png") == [[[[7], [9]]]]


DAMAGED = "a,b\n1,2\nbad,0\n3,4\nbad,0\nbad,0\nbad,0\n5,6\n7,8\n9,10\n"
TYPED = {"op": "csv", "types": "float32"}


@pytest.mark.parametrize("on_error", ["skip", "replace"])
def test_a_bad_row_does_not_shift_the_predictions(tmp_path, on_error):
    model = model_with(tmp_path, {"source": TYPED, "stages": [FEATURES, BATCH], "on_error": on_error})
    assert "row 1" in failure("predict", model, "--data", written(tmp_path / "t.csv", DAMAGED))


@pytest.mark.parametrize("pad", [False, True])
def test_the_rows_that_a_pipeline_skips_get_no_prediction(tmp_path, pad):
    written(tmp_path / "t.csv", DAMAGED)
    path = pipeline(
        tmp_path / "p.json", {**TYPED, "path": "t.csv"}, FEATURES, {**BATCH, "size": 3, "pad": pad}
    )
    written(path, json.dumps({**json.loads(path.read_text()), "on_error": "skip"}))
    model = echo(tmp_path)
    assert fed(model, "--pipeline", path) == [*ROWS, [7, 8], [9, 10]]
    printed = lines("predict", model, "--pipeline", path)
    assert [(line["row"], line["top"][0]["score"]) for line in printed] == list(enumerate([2, 4, 6, 8, 10]))
    flags = "--sparsity", 0.1, "--eval", path, "--json"
    model = saved(linear(), tmp_path / "linear.onnx")
    assert lines("model", "prune", model, tmp_path / "pruned.onnx", *flags)[0]["rows"] == 5


def test_compression_is_scored_on_the_rows_and_labels_of_evaluation(tmp_path):
    stages = [
        {"op": "skip", "count": 1},
        FEATURES,
        mapped("y", {"op": "lookup", "word_list": ["no", "yes"]}, output_columns="label"),
        BATCH,
    ]
    nodes = [node("MatMul", "x w", "y")]
    ports = [port(name, ["batch", 2]) for name in ("x", "y")]
    model = saved(
        model_of(nodes, ports[:1], ports[1:], {"w": np.eye(2, dtype="float32")}), tmp_path / "m.onnx"
    )
    flags = "--recipe", recipe(tmp_path / "r.json", eval_pipeline={"stages": stages}, input_column="x")
    data = written(tmp_path / "t.csv", "a,b,y\n1,2,no\n1,2,yes\n2,1,no\n")
    (report,) = lines(
        "model", "prune", model, tmp_path / "p.onnx", "--sparsity", 0.5, "--eval", data, *flags, "--json"
    )
    assert report["before"]["accuracy"] == 1
