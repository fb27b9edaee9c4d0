"""`headrace ops`."""

import pytest
from command import ROOT, failure, lines, run

FLOATS = ["float16", "bfloat16", "float32"]


@pytest.fixture(scope="module")
def operators():
    (entries,) = lines("ops", "--json")
    return entries


def test_the_page_is_current():
    assert (ROOT / "docs/operators.md").read_text() == run("ops", "--markdown").stdout


def test_every_operator_is_listed_once(operators):
    (catalog,) = lines("help", "--json")
    names = [entry["name"] for entry in operators]
    assert names == [entry["name"] for entry in catalog if entry["kind"] == "operator"]
    assert len(set(names)) == len(names)


def test_every_operator_was_tried_and_runs_on_the_cpu(operators):
    lacking = [entry["name"] for entry in operators if entry.get("backends") != ["cpu"]]
    assert lacking == [], "each needs a kernel, or a line in src/catalog/examples.c"


@pytest.mark.parametrize(
    ("name", "types", "gradient"),
    [
        ("conv2d", FLOATS, True),
        ("batch_norm", FLOATS, True),
        ("reduce_sum", ["int32", "int64", *FLOATS], True),
        ("select", ["bool", "int32", "int64", *FLOATS], True),
        ("floor", FLOATS, False),
        ("momentum", FLOATS, False),
        ("logical_and", ["bool"], False),
        ("random_normal", ["int64"], False),
        ("eye", [], False),
    ],
)
def test_the_facts_are_those_of_the_rules(operators, name, types, gradient):
    (entry,) = (entry for entry in operators if entry["name"] == name)
    assert (entry["types"], entry["gradient"]) == (types, gradient)


def test_the_table_shortens_the_types():
    rows = [" ".join(line.split()) for line in run("ops").stdout.splitlines()]
    assert rows[0] == "operator types gradient backends inputs"
    assert "add int32, int64, floats yes cpu a b" in rows
    assert "gather any yes cpu x indices" in rows
    assert "one_hot integers no cpu indices" in rows


def test_the_reference_leaves_operators_to_their_page():
    assert "### `roi_align`" in run("ops", "--markdown").stdout
    assert "roi_align" not in run("help", "--markdown").stdout


def test_wrong_requests():
    assert "not both" in failure("ops", "--json", "--markdown", status=2)
    assert "usage: headrace ops;" in failure("ops", "add", status=2)
