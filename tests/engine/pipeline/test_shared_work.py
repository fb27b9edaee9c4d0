"""Caches between processes, and the seek index behind joins and filters."""

import numpy as np
import pytest
from command import failure, lines, pipeline, run, transforms
from samples import TRAINING_RECIPE, digest, encode, noise, picture_folder, scene

PICTURES = noise(6, 4, 5, 3)
CACHE = {"op": "cache", "path": "cache"}


def test_a_disk_cache_follows_the_data_and_the_transforms(tmp_path):
    folder = picture_folder(tmp_path / "set", list(PICTURES))

    def images(*steps):
        file = pipeline(tmp_path / "p.json", folder, transforms("decode", *steps), CACHE)
        return [line["image"] for line in lines("cat", file)]

    assert images() == images() == [*map(digest, PICTURES)]
    assert (tmp_path / "cache/headrace-cache.mdb").exists()
    for scale in 0, 2:
        assert images({"op": "rescale", "scale": scale}) == [*map(digest, PICTURES * np.float32(scale))]
    (folder / "all/0002.png").write_bytes(encode(PICTURES[0]))
    assert images() == [*map(digest, PICTURES[[0, 1, 0, 3, 4, 5]])]


def test_a_later_process_with_another_seed_writes_nothing_to_the_cache(tmp_path):
    folder = picture_folder(tmp_path / "set", list(PICTURES))
    stages = {"op": "shuffle"}, transforms("decode"), CACHE
    run("cat", pipeline(tmp_path / "p.json", folder, *stages))
    before = (tmp_path / "cache/headrace-cache.mdb").read_bytes()
    for line in lines("cat", pipeline(tmp_path / "p.json", folder, *stages, seed=7), "--shard", "1/2"):
        assert line["image"] == digest(PICTURES[int(line["file_name"][4:8])])
    assert (tmp_path / "cache/headrace-cache.mdb").read_bytes() == before


def lists_source(folder):
    (folder / "rows.jsonl").write_text('{"x": [1], "y": [2], "z": [3]}\n{"x": [4], "y": [5], "z": [6]}\n')
    return {"op": "jsonl", "path": "rows.jsonl"}


def test_a_disk_cache_tells_results_apart_whose_names_were_swapped(tmp_path):
    source = lists_source(tmp_path)
    for names in ["a", "b"], ["b", "a"]:
        rename = {"op": "rename", "input_columns": ["x", "y"], "output_columns": names}
        pair = {
            "op": "map",
            "columns": names,
            "transforms": [{"op": "truncate_sequence_pair", "max_length": 9}],
        }
        row = lines("cat", pipeline(tmp_path / "p.json", source, rename, pair, CACHE))[0]
        assert [row[name] for name in names] == [digest(np.int64([1])), digest(np.int64([2]))]


def test_a_disk_cache_tells_which_input_of_a_zip_a_column_is_from(tmp_path):
    source = lists_source(tmp_path)
    join = {"op": "map", "columns": ["x", "y", "z"], "transforms": [{"op": "concatenate"}]}
    for of_first, of_second, want in (["x", "y"], ["z"], [1, 2, 6]), (["x"], ["y", "z"], [1, 5, 6]):
        inputs = [
            {"source": source, "stages": [{"op": "skip", "count": row}, {"op": "project", "columns": names}]}
            for row, names in enumerate([of_first, of_second])
        ]
        file = pipeline(tmp_path / "p.json", {"op": "zip", "inputs": inputs}, join, CACHE)
        assert lines("cat", file) == [{"x": digest(np.int64(want))}]


def test_a_cache_after_a_random_transform_is_refused(tmp_path):
    folder = picture_folder(tmp_path / "set", list(PICTURES))
    file = pipeline(tmp_path / "p.json", folder, transforms("decode", "random_horizontal_flip"), CACHE)
    assert 'column "image" is random' in failure("cat", file, status=2)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("front", ["concat", "mix", "filter"])
def test_decode_uses_the_seek_index_behind_a_join_or_a_filter(tmp_path, front):
    """Only a decode that reads the index can notice that it belongs to other pictures."""
    for seed, name in enumerate("ab"):
        folder = picture_folder(tmp_path / name, [encode(scene(200, 260, seed), "JPEG", quality=92)])
        run("convert", folder, tmp_path / f"{name}.mindrecord")
    inputs = [{"source": {"path": f"{name}.mindrecord"}} for name in "ab"]
    before = {
        "concat": [{"op": "concat", "inputs": inputs}],
        "mix": [{"op": "mix", "inputs": inputs, "weights": [1, 1]}],
        "filter": ["b.mindrecord", {"op": "filter", "column": "label", "value": 0}],
    }[front]
    file = pipeline(tmp_path / "p.json", *before, TRAINING_RECIPE)
    want = run("cat", file)
    (tmp_path / "b.mindrecord.seek").write_bytes((tmp_path / "a.mindrecord.seek").read_bytes())
    got = run("cat", file)
    assert (got.stdout, want.stderr) == (want.stdout, "")
    assert "b.mindrecord" in got.stderr and "does not match the picture" in got.stderr
