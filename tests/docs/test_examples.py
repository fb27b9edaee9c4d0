"""The examples outside the tutorials: Python runs, JSON binds, C compiles, and commands exist."""

import functools
import json
import re
import shlex
import subprocess

import pytest
from command import BUILD, ROOT, lines, run
from manual import OTHER_PAGES, PAGES, blocks_in, prose_of
from manual_names import make_files, run_python, runnable_python

(CATALOG,) = lines("help", "--json")
RECIPE = json.loads((ROOT / "models/lenet.json").read_text())
ABSENT = {"op": "mindrecord", "path": "absent"}

# An object with one of these is an example of what Headrace stores or prints, or of another tool's file.
KEYS_OF_FORMATS = {"version", "headrace", "columns", "row"}

# What follows "headrace" in some of our formats: their name and version.
FIRST_LINE_OF_A_FILE = re.compile(r"[a-z ]+ \d")

# What the C fragments take for granted, by page.
DECLARATIONS = {
    "contributing.md": ("transforms/transform.h", "hr_call *call, double brightness, bool flip"),
    "layers.md": ("headrace/headrace.h", "hr_tensor example"),
}


def each(language):
    blocks = [block for block in blocks_in(language, OTHER_PAGES) if not block.why_skipped()]
    return pytest.mark.parametrize("block", blocks, ids=str)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return make_files(tmp_path_factory.mktemp("manual"))


@pytest.mark.parametrize("page", list(filter(runnable_python, OTHER_PAGES)), ids=lambda page: page.name)
@pytest.mark.filterwarnings("ignore:.*keep their first values")
def test_python_runs(page, tmp_path):
    run_python(page, runnable_python(page), tmp_path)


def objects_in(code):
    """One object, its members without the braces, or an object a line."""
    try:
        return [json.loads(f"{{{code}}}" if code.startswith('"') else code)]
    except json.JSONDecodeError:
        return [json.loads(line) for line in code.splitlines()]


def whole_file(part):
    """A pipeline or a recipe that holds `part`, and the arguments of a command that binds it."""
    kinds = {entry["kind"] for entry in CATALOG if entry["name"] == part.get("op")}
    if "source" in part:
        return part, ["inspect"]
    if "source" in kinds:
        return {"source": part}, ["inspect"]
    if "stage" in kinds:
        return {"source": ABSENT, "stages": [part]}, ["inspect"]
    if "transform" in kinds:
        return whole_file({"op": "map", "column": "x", "transforms": [part]})
    recipe = RECIPE | ({"layers": [part]} if "op" in part else part)
    return recipe, ["train", "--data", "absent", "--out", "unused"]


def complaint_about(part, folder):
    """None if it is valid as far as the files that it names are there."""
    contents, arguments = whole_file(part)
    (folder / "example.json").write_text(json.dumps(contents))
    command = [BUILD / "headrace", *arguments, "example.json"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    lacks_a_file = result.returncode == 1 and "No such file" in result.stderr
    return None if result.returncode == 0 or lacks_a_file else result.stderr


@each("json")
def test_json_binds(block, folder):
    for part in objects_in(block.code):
        if "op" in part or not KEYS_OF_FORMATS & part.keys():
            assert complaint_about(part, folder) is None


@pytest.mark.parametrize(
    "part",
    [
        {"op": "mindrecord", "path": "absent", "wrong": 1},
        {"op": "shuffle", "wrong": 1},
        {"op": "decode", "wrong": 1},
        {"op": "dense", "wrong": 1},
        {"op": "wrong"},
        {"wrong": 1},
    ],
)
def test_wrong_json_does_not(part, folder):
    assert '"wrong"' in complaint_about(part, folder)


@each("c")
def test_c_compiles(block):
    code = block.code
    if "#include" not in code:
        header, parameters = DECLARATIONS.get(block.page, ("headrace/headrace.h", "void"))
        code = f'#include "{header}"\nvoid example({parameters}) {{\n{code}}}\n'
    flags = ["-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    command = ["cc", *flags, "-fsyntax-only", "-Iinclude", "-Isrc", "-xc", "-"]
    subprocess.run(command, cwd=ROOT, input=code, text=True, check=True)


@functools.cache
def flags_by_command():
    sections = re.findall(
        r"^### `headrace ([a-z ]*[a-z]).*\n((?:[^#\n].*\n|\n)*)", run("help", "--markdown").stdout, re.M
    )
    flags = {name: {"--help", *re.findall(r"^- `(--[\w-]+)", text, re.M)} for name, text in sections}
    for_arrow = (ROOT / "bindings/python/headrace/arrow/_command.py").read_text()
    flags["convert"] |= set(re.findall(r'"(--[\w-]+)"', for_arrow))  # the package's command adds these
    return flags


def command_lines_of(page):
    """What follows `headrace` in each, whether in a block or in the text."""
    code = "".join(block.code for block in blocks_in("sh", [page])).replace("\\\n", " ")
    code += "\n".join(re.findall(r"`([^`\n]*)`", prose_of(page)))
    found = re.findall(r"(?:^|[ (]|build/)headrace +([a-z][^|;&>)#\n]*)", code, re.M)
    return [line for line in found if not FIRST_LINE_OF_A_FILE.fullmatch(line)]


def unknown_words(line):
    words = shlex.split(line)
    name = " ".join(words[:2]) if words[0] == "model" else words[0]
    if name not in flags_by_command():
        return [] if name == "model" else [name]
    unknown = [word for word in words if word.startswith("--") and word not in flags_by_command()[name]]
    topics = {"NAME", "[NAME]", "model", *flags_by_command(), *(entry["name"] for entry in CATALOG)}
    if name == "help" and words[1:] and not words[1].startswith("--") and words[1] not in topics:
        unknown.append(words[1])
    return unknown


@pytest.mark.parametrize("page", list(filter(command_lines_of, PAGES)), ids=lambda page: page.name)
def test_commands_and_their_flags_exist(page):
    assert {line: unknown_words(line) for line in command_lines_of(page) if unknown_words(line)} == {}


def test_others_are_noticed():
    examples = ["cat x --limit 1 --force", "dog x", "model train", "help wrong"]
    assert list(map(unknown_words, examples)) == [["--force"], ["dog"], ["model train"], ["wrong"]]
