"""Delimited text, as programs and people save it."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import pytest
from command import DATA, failure, lines, needs, pipeline, run

NAMES = ["id", "name", "score", "count"]
ROWS = [
    {"id": "007", "name": 'Zoë "Z" Müller', "score": 1.5, "count": 3},
    {"id": "120", "name": "two\nlines; 5 €, or so", "score": None, "count": -4},
    {"id": "033", "name": None, "score": 1234.25, "count": 9007199254740993},
]


def saved(delimiter=",", end="\n", decimal=".", missing="", quoting=csv.QUOTE_MINIMAL, margin=()):
    def cell(value):
        return missing if value is None else str(value).replace(".", decimal)

    text = io.StringIO()
    for row in [NAMES, *([cell(value) for value in row.values()] for row in ROWS)]:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow([*row, *margin])
        text.write(line.getvalue().removesuffix("\r\n") + end)
    return text.getvalue()


def table(folder, content, name="t.csv", keys=None, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return pipeline(folder / "p.json", {"path": name, **options}, **(keys or {}))


def types(path):
    return {column["name"]: column["dtype"] for column in lines("inspect", path, "--json")[0]["columns"]}


FORMS = {
    "clean": saved(),
    "byte-order mark": saved().encode("utf-8-sig"),
    "CR LF": saved(end="\r\n"),
    "CR": saved(end="\r"),
    "no last line end": saved()[:-1],
    "UTF-16": saved("\t", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + saved()).encode("utf-16-be"),
    "Windows-1252": saved().encode("cp1252"),
    "semicolons and decimal commas": saved(";", decimal=","),
    "bars": saved("|"),
    "title": "Results 2024\n\n" + saved(),
    "padded title": "Results;;;\r\n;;;\r\n" + saved(";", "\r\n", ","),
    "title with a comma": "Results, as of May\n\n" + saved(),
    "title of several rows": "2024\nExported:,May 5,noon\n" + saved(),
    "separator line": "sep=;\n" + saved(";"),
    "empty rows": "\n" + saved(end="\n,,,\n\n"),
    "empty columns": saved(margin=["", ""]),
    "NA": saved(missing="NA"),
    "everything quoted": saved(quoting=csv.QUOTE_ALL),
    "gzip": gzip.compress(saved(";", decimal=",").encode("cp1252")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, form):
    rows = lines("cat", table(tmp_path, FORMS[form]))
    assert rows == ROWS
    assert [type(value) for value in rows[0].values()] == [str, str, float, int]


def test_names_links_and_conversion(tmp_path):
    table(tmp_path, saved())
    link = tmp_path / "Größe 表.CSV"
    link.symlink_to("t.csv")
    run("convert", link, tmp_path / "out.mindrecord")
    assert lines("cat", link) == lines("cat", tmp_path / "out.mindrecord") == ROWS
    batch = lines("cat", pipeline(tmp_path / "p.json", link, {"op": "batch", "size": 3}))
    assert batch == [{name: [row[name] for row in ROWS] for name in NAMES}]


def test_the_last_row_has_its_say_in_a_type(tmp_path):
    head = "real,text,gaps,big,flag,whole\n" + "1,1,1,9007199254740993,true,1\n" * 20000
    path = table(tmp_path, head + "0.5,x,,,FALSE,2\n")
    assert list(types(path).values()) == ["float64", "string", "float64", "string", "bool", "int64"]
    result = run("cat", path, "--limit", 1)
    assert list(json.loads(result.stdout).values()) == [1, "1", 1, "9007199254740993", True, 1]
    assert 't.csv: row 20000 has "x", so column "text" is text' in result.stderr


def test_numbers_are_rounded_as_python_rounds_them(tmp_path):
    draw = random.Random(1)
    texts = [
        f"{draw.uniform(-1, 1) * 10 ** draw.randint(-30, 30):.{draw.randint(1, 22)}g}" for _ in range(2000)
    ]
    texts += [
        "4.9e-324",
        "1.7976931348623157E+308",
        ".5",
        "5.",
        "+2.5",
        "0.1000000000000000055511151231257827",
    ]
    assert [row["x"] for row in lines("cat", table(tmp_path, "x\n" + "\n".join(texts)))] == [
        *map(float, texts)
    ]


@pytest.mark.parametrize(
    "content, cause, options, first",
    [
        ("a;b\n1,234;x\n", '"decimal" or "thousands"', {"decimal": ","}, {"a": 1.234, "b": "x"}),
        ("a;b\n1.234;2,5\n", 'row 0 has "1.234" in column "a"', {"thousands": "."}, {"a": 1234, "b": 2.5}),
        ("2019,2020\n5,6\n", '"header": "present"', {"header": "present"}, {"2019": 5, "2020": 6}),
        ("x,y\na,b,c\nd,e,f\n", '"skip_lines"', {"skip_lines": 1}, {"a": "d", "b": "e", "c": "f"}),
        ("a,a\n1,2\n", '"column_names"', {"column_names": ["a", "b"], "header": "present"}, {"a": 1, "b": 2}),
        ('a,b\n"Hi" he said,2\n', '"quotes": "text"', {"quotes": "text"}, {"a": '"Hi" he said', "b": 2}),
        (b"a\n\xe9\n\xc3\xa9\n", '"encoding"', {"encoding": "windows-1252"}, {"a": "é"}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(tmp_path, content, cause, options, first):
    assert cause in failure("cat", table(tmp_path, content))
    assert lines("cat", table(tmp_path, content, **options))[0] == first


def test_a_bad_row_takes_no_other_with_it(tmp_path):
    content = 'a,b\n1,x\n2\n3,"open\n4,"y"\n5,x,extra\nsix,x\n300,x\n7,z\n8,"cut'
    path = table(tmp_path, content, types=["a:uint8"], keys={"on_error": "skip", "max_bad_share": 1})
    assert lines("cat", path) == [{"a": 1, "b": "x"}, {"a": 4, "b": "y"}, {"a": 7, "b": "z"}]
    result = run("verify", path, status=1)
    for cause in (
        'row 1: the row that starts with "2" has 1 field, but the table has 2',
        "row 2: the quote before 'open' is not closed",
        'row 5: column "a": "six" is not a value of type uint8',
        'row 6: column "a": "300"',
        "row 8: the quote before 'cut' is not closed",
    ):
        assert cause in result.stdout + result.stderr


def test_quotes_between_tabs_join_lines_unless_each_is_a_row(tmp_path):
    code = table(tmp_path, 'n\tcode\n1\t"if x:\n\t\tpass"\n', "t.tsv")
    assert lines("cat", code) == [{"n": 1, "code": "if x:\n\t\tpass"}]
    speech = table(tmp_path, 'n\ttext\n1\t"So\n2\tit goes"\n', "t.tsv")
    assert lines("cat", speech) == [{"n": 1, "text": '"So'}, {"n": 2, "text": 'it goes"'}]


def test_what_is_missing_can_be_chosen(tmp_path):
    content = 'country,n\nNA,?\n,2\n"NA",3\n'
    rows = lines("cat", table(tmp_path, content, missing=["", "?"], missing_text="none"))
    assert [[*row.values()] for row in rows] == [["NA", None], ["none", 2], ["NA", 3]]
    assert [row["country"] for row in lines("cat", tmp_path / "t.csv")] == [None, None, "NA"]


def test_several_files_share_their_types_and_must_share_their_names(tmp_path):
    for name, content in {"1.csv": "a,b\n1,x\n", "2.csv": "", "3.csv": "a;b\n2,5;y\n"}.items():
        (tmp_path / name).write_text(content)
    assert lines("cat", tmp_path / "*.csv") == [{"a": 1, "b": "x"}, {"a": 2.5, "b": "y"}]
    (tmp_path / "4.csv").write_text("b,a\nx,1\n")
    assert '4.csv: column 0 is named "b", but "a" in' in failure("cat", tmp_path / "*.csv")
    assert "2.csv: the file is empty" in failure("cat", tmp_path / "2.csv")
    assert '"b"' in failure("cat", table(tmp_path, "a,b\n1,2\n", types="bb:string"), status=2)


def test_a_table_of_paths_and_labels(tmp_path):
    (tmp_path / "files" / "é").mkdir(parents=True)
    for name, content in {"01.png": b"123456789", "é/b.png": b"", "a.WAV": b"a"}.items():
        (tmp_path / "files" / name).write_bytes(content)
    content = "image,kind\n01,dog\né\\b,cat\nlost,cat\n01,\n"
    options = {"file_column": "image", "file_root": "files", "file_suffix": ".png", "label_column": "kind"}
    path = table(tmp_path, content, **options, keys={"on_error": "skip"})
    rows = [
        (row["file_name"], row["kind"], row["label"], row["image"]["crc32"]) for row in lines("cat", path)
    ]
    assert rows == [("01", "dog", 1, "cbf43926"), ("é\\b", "cat", 0, "00000000")]
    assert lines("inspect", path, "--json")[0]["classes"] == ["cat", "dog"]
    assert "t.csv: row 2: " in failure("cat", table(tmp_path, content, **options))
    message = failure("cat", table(tmp_path, content, **options, classes=["dog"]))
    assert 'row 1: the label "cat" is not among' in message
    sounds = table(
        tmp_path, gzip.compress(b"path,label\nfiles/a.WAV,7\n"), file_column="path", label_column="label"
    )
    assert types(sounds) == {"path": "string", "label": "int32", "audio": "uint8"}
    assert [(row["label"], row["audio"]["crc32"]) for row in lines("cat", sounds)] == [(7, "e8b7be43")]


def test_the_csv_spectrum(tmp_path):
    files = sorted(needs(DATA / "csv" / "spectrum").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        rows = lines("cat", pipeline(tmp_path / "p.json", {"path": str(file), "types": "string"}))
        assert rows == json.loads(file.with_suffix(".json").read_text()), file.name


def columns_of(name):
    rows = lines("cat", needs(DATA / "csv" / name))
    return {key: [row[key] for row in rows] for key in rows[0]}


def total(values):
    return pytest.approx(sum(value for value in values if value is not None))


def test_iris_titanic_and_penguins():
    *measures, species = columns_of("iris.csv").values()
    assert [total(values) for values in measures] == [876.5, 458.6, 563.7, 179.9]
    assert list(Counter(species).values()) == [50, 50, 50]
    titanic = columns_of("titanic.csv")
    assert (len(titanic), len(titanic["name"])) == (11, 891)
    assert [total(titanic[key]) for key in ("survived", "age", "fare")] == [342, 21205.17, 28693.9493]
    assert [titanic[key].count(None) for key in ("age", "cabin", "embarked")] == [177, 687, 2]
    penguins = columns_of("penguins.csv")
    assert Counter(penguins["species"]) == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert [values.count(None) for values in penguins.values()] == [0, 0, 2, 2, 2, 2, 11, 0]
    assert total(penguins["body_mass_g"]) == 1437000


@pytest.mark.parametrize("name", ["amazon_cells", "imdb", "yelp"])
def test_tab_separated_sentences_without_header_or_quoting(tmp_path, name):
    file = needs(DATA / "text" / "sentiment" / f"{name}_labelled.txt")
    rows = lines("cat", pipeline(tmp_path / "p.json", {"op": "csv", "path": str(file)}))
    assert Counter(row["column_1"] for row in rows) == {0: 500, 1: 500}
    assert "".join(f"{row['column_0']}\t{row['column_1']}\n" for row in rows) == file.read_text()


def test_mindspores_files_read_as_pythons_csv_reads_them(tmp_path):
    for file in needs(DATA / "csv" / "mindspore").glob("*.csv"):
        source = {"path": str(file), "header": "absent", "types": "string", "missing": []}
        path = pipeline(tmp_path / "p.json", source)
        if file.name == "exception.csv":
            assert "row 2: the quote before 'e' is not closed" in failure("cat", path)
            continue
        with open(file, newline="") as text:
            rows = list(csv.reader(text, delimiter="|" if file.name == "separated.csv" else ","))
        rows = [row for row in rows if any(row)]
        assert [[*row.values()] for row in lines("cat", path) if any(row.values())] == rows, file.name


@pytest.mark.parametrize("last", ["\n", "\r\n"])
def test_a_line_feed_after_lines_that_end_in_cr(tmp_path, last):
    rows = lines("cat", table(tmp_path, 'name,city\rAnn,Rome\rBob,"Os\rlo"' + last))
    assert rows == [{"name": "Ann", "city": "Rome"}, {"name": "Bob", "city": "Os\rlo"}]


def test_numbers_are_not_changed_in_silence(tmp_path):
    assert "rounds its whole numbers" in run("cat", table(tmp_path, f"id\n{2**53 + 1}\n1.0\n")).stderr
    narrow = table(tmp_path, "x\ninf\n3.4028235e38\n1e39\n", types=["float32"])
    assert 'row 2: column "x": "1e39" is not a value of type float32' in failure("cat", narrow)
    for kind in "float32", "float64":
        beyond = table(tmp_path, "x\n-inf\n-1e999\n", types=[kind])
        assert f'row 1: column "x": "-1e999" is not a value of type {kind}' in failure("cat", beyond)


def test_classes_that_are_other_numbers_than_their_labels_give_a_notice(tmp_path):
    def labelled(classes, **options):
        result = run("cat", table(tmp_path, "k\n0\n1\n", label_column="k", classes=classes, **options))
        return [json.loads(line)["label"] for line in result.stdout.splitlines()], result.stderr

    labels, notice = labelled(["1", "0"])
    assert labels == [0, 1] and 'label 0 is the class "1"' in notice
    assert labelled(["1", "0"], types=["k:string"]) == ([1, 0], "")
    assert labelled(["0", "1"]) == labelled(["1", "many"]) == ([0, 1], "")
