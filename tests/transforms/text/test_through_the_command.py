"""Text transforms in whole pipelines."""

import shutil

from command import BUILD, failure, lines, pipeline, run, transforms


def text_pipeline(folder, rows, *ops, **keys):
    (folder / "rows.txt").write_text("".join(f"{row}\n" for row in rows))
    source = {"op": "text_file", "path": "rows.txt"}
    return pipeline(folder / "pipeline.json", source, transforms(*ops, column="text"), **keys)


def test_threads_match_patterns_apart(tmp_path):
    swap = {"op": "regex_replace", "pattern": r"(\d+)-(\w+)", "replace": "$2:$1"}
    path = text_pipeline(tmp_path, [f"{i}-É{i % 7}" for i in range(3000)], swap, "case_fold")
    assert lines("cat", path, "--threads", 4) == [{"text": f"é{i % 7}:{i}"} for i in range(3000)]


def test_a_row_on_which_a_pattern_blows_up_can_be_skipped(tmp_path):
    strip = {"op": "regex_replace", "pattern": "(a+)+$", "replace": ""}
    path = text_pipeline(tmp_path, ["ba", "a" * 60 + "!", "caa"], strip, on_error="skip")
    assert lines("cat", path) == [{"text": "b"}, {"text": "c"}]


def test_a_state_knows_its_vocabulary(tmp_path):
    vocabulary, state = tmp_path / "vocab.txt", tmp_path / "state"
    vocabulary.write_text("no\nyes\n")
    path = text_pipeline(tmp_path, ["yes", "no"], {"op": "lookup", "vocab": vocabulary.name})
    assert lines("cat", path, "--limit", 1, "--save-state", state) == [{"text": 1}]
    assert lines("cat", path, "--resume", state) == [{"text": 0}]
    vocabulary.write_text("yes\nno\n")
    assert "state" in failure("cat", path, "--resume", state, status=2)


def test_a_missing_plugin_is_named(tmp_path, monkeypatch):
    path = text_pipeline(tmp_path, ["a"], {"op": "sentence_piece_tokenizer", "model": "rows.txt"})
    assert "not a whole SentencePiece model" in run("cat", path, status=2).stderr
    shutil.copy(BUILD / "headrace", tmp_path)
    monkeypatch.setattr("command.BUILD", tmp_path)
    assert f"cannot load {tmp_path}/libheadrace_sentencepiece.so" in failure("cat", path)
