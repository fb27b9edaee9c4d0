import numpy as np
import pytest
from binding import hr
from command import DATA, needs

PAPERS = "30\t1\t0\t1\tsun\n7\t0\t0\t0\tmoon\n12\t0\t1\t0\tsun\n9\t1\t1\t0\tmoon\n"
CITATIONS = "30\t7\n7\t30\n12\t12\n9\t30\n"


def write(folder, papers=PAPERS, citations=CITATIONS):
    (folder / "sky.content").write_text(papers)
    (folder / "sky.cites").write_text(citations)
    return folder


def graph(folder, **params):
    (row,) = hr.citation_graph(folder, **params)
    return row


def test_the_whole_graph(tmp_path):
    row = graph(write(tmp_path), usage="all", normalize=True)
    assert row["features"].tolist() == [[0.5, 0, 0.5], [0, 0, 0], [0, 1, 0], [0.5, 0.5, 0]]
    assert row["edges"].tolist() == [[0, 1], [0, 3], [1, 0], [3, 0]]
    assert row["label"].tolist() == [1, 0, 1, 0]


def test_stray_spaces_and_closing_blank_lines_change_nothing(tmp_path):
    papers = PAPERS.replace("1\tsun", "1\t sun ") + "\n \n"
    row = graph(write(tmp_path, papers, CITATIONS.replace("\t", " \t ") + "\n"), usage="all")
    assert row["edges"].tolist() == [[0, 1], [0, 3], [1, 0], [3, 0]]
    assert row["label"].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("end", ["\r", "\r\n", "\r\r\n"])
def test_other_line_ends(tmp_path, end):
    row = graph(write(tmp_path, PAPERS.replace("\n", end), CITATIONS.replace("\n", end)), usage="all")
    assert row["edges"].tolist() == [[0, 1], [0, 3], [1, 0], [3, 0]]
    assert row["label"].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"papers": PAPERS + "5\t1\tsun\n"}, "sky.content: line 5: it has 3 fields, but the first line 5"),
        ({"papers": PAPERS + "7\t1\t1\t1\tsun\n"}, 'line 5: the id "7" is repeated'),
        ({"papers": PAPERS + "5\t1\t2\t1\tsun\n"}, 'line 5: field 3 is "2", expected 0 or 1'),
        ({"papers": ""}, "line 1: expected an id, flags and a class"),
        ({"citations": "30\t8\n"}, 'sky.cites: line 1: no paper has the id "8"'),
        ({"citations": "30\t7\r9\t30\n7\t9\n"}, 'line 1: no paper has the id "7 9 30"'),
        ({"citations": ""}, "sky.cites: it has no citation"),
        ({"papers": "5\t1\t1\t1\t\n" + PAPERS}, "line 1: it has no class"),
        ({"papers": PAPERS + "5\t1\t1\t1\tsun\0set\n"}, "sky.content: not a text file"),
        ({}, "too few papers for 20 of each class and 1000 more"),
    ],
)
def test_refusals(tmp_path, changes, message):
    with pytest.raises(hr.Error, match=message):
        graph(write(tmp_path, **changes))


def test_cora_and_its_splits():
    folder = needs(DATA / "graph")
    (row,) = hr.load(folder)
    assert (row["features"].shape, row["features"].sum()) == ((2708, 1433), 49216)
    assert row["edges"].shape == (2 * 5278, 2)
    labels = graph(folder, usage="all")["label"]
    assert np.bincount(labels).tolist() == [298, 418, 818, 426, 217, 180, 351]
    train, test = (graph(folder, usage=usage, seed=1)["label"] for usage in ("train", "test"))
    assert np.bincount(train[train >= 0]).tolist() == [20] * 7
    assert np.count_nonzero(test == labels) == np.count_nonzero(test != -100) == 1000
    assert not np.any((train >= 0) & (test >= 0))
    assert np.count_nonzero((train >= 0) & (row["label"] >= 0)) < 30
