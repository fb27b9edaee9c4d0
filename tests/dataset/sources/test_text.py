"""Lines of text, and the corpora."""

import pytest
from command import DATA, failure, lines, needs, pipeline

LINES = ["première ligne", "", " a\x0bb\tc ", "5 €"]


def texts(*args):
    return [row["text"] for row in lines("cat", *args)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, end):
    (tmp_path / "a.TXT").write_bytes(end.join(LINES).encode(encoding))
    assert texts(tmp_path / "a.TXT") == LINES


def test_long_lines_and_characters_that_look_like_line_ends(tmp_path):
    expected = ["\u0a0d😀\u0d0a\u2028\x85", "x" * 700000, "a\rb"]
    for encoding in ("utf-8", "utf-16"):
        (tmp_path / "a.txt").write_bytes("".join(line + "\n" for line in expected).encode(encoding))
        assert texts(tmp_path / "a.txt") == expected
    (tmp_path / "a.txt").write_bytes("ab\ncd".encode("utf-16")[:-1])
    assert "row 1: the UTF-16 text is cut off" in failure("cat", tmp_path / "a.txt")


def test_real_files(tmp_path):
    play = needs(DATA / "text" / "tinyshakespeare.txt")
    found = texts(play)
    assert (len(found), found.count(""), sum(len(line.split()) for line in found)) == (40000, 7223, 202651)
    assert "\n".join(found) + "\n" == play.read_text()
    tokens = texts(DATA / "text" / "bert-base-uncased-vocab.txt")
    assert (len(tokens), tokens[101], tokens[7592]) == (30522, "[CLS]", "hello")
    source = {"path": str(DATA / "text" / "mindspore" / "*.txt"), "skip_empty": True}
    assert texts(pipeline(tmp_path / "p.json", source))[1:4] == [
        "Be happy every day.",
        "Good luck to everyone.",
        "Another file.",
    ]


@pytest.mark.parametrize("name", ["wiki.{}.tokens", "wiki.{}.raw", "ptb.{}.txt"])
def test_corpora_of_lines(tmp_path, name):
    for split in ("train", "valid", "test"):
        (tmp_path / name.format(split)).write_text(f" {split} \n")
    assert texts(tmp_path) == [" train "]
    assert texts(tmp_path, "--usage", "all") == [" train ", " valid ", " test "]
    assert '"valid", "test" or "all", not "dev"' in failure("cat", tmp_path, "--usage", "dev", status=2)
    (tmp_path / name.format("test")).unlink()
    assert "there is no " in failure("cat", tmp_path, "--usage", "all")


@pytest.mark.parametrize("header", ["", "Class Index,Title,Description\n"])
def test_the_news_corpus(tmp_path, header):
    (tmp_path / "classes.txt").write_text("World\nSports\nBusiness\nSci/Tech\n")
    (tmp_path / "train.csv").write_text(header + '"3","Oil, ""up""","NA"\n')
    (tmp_path / "test.csv").write_text(header + '"1","2004","b"\n')
    assert lines("cat", tmp_path, "--usage", "all") == [
        {"index": "3", "title": 'Oil, "up"', "description": "NA", "label": 2},
        {"index": "1", "title": "2004", "description": "b", "label": 0},
    ]
    assert lines("inspect", tmp_path, "--json")[0]["classes"][2] == "Business"


def test_imdb(tmp_path):
    for name in (
        "train/pos/1_9",
        "train/neg/0_2",
        "train/unsup/5_0",
        "train/urls_pos",
        "test/pos/3_8",
        "test/neg/4_1",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.txt").write_text(f"é {name}")
    assert lines("cat", tmp_path) == [
        {"text": "é train/neg/0_2", "label": 0, "file_name": "neg/0_2.txt"},
        {"text": "é train/pos/1_9", "label": 1, "file_name": "pos/1_9.txt"},
    ]
    assert [row["label"] for row in lines("cat", tmp_path, "--usage", "all")] == [0, 1, 0, 1]
    (tmp_path / "test/pos/3_8.txt").unlink()
    assert "test/pos: the folder holds no reviews" in failure("cat", tmp_path, "--usage", "test")
    (tmp_path / "test/pos").rmdir()
    assert "test/pos: " in failure("cat", tmp_path, "--usage", "all")
