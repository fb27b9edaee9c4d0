"""Nothing that a program may rely on disappears or changes, and nothing becomes public unnoticed."""

import shutil

import binding  # noqa: F401 - skips a sanitized build, whose surface is the same
import pytest
from surface import PRESENT, c_interface, path_of
from surface.entry import Entry, broken_promises, read, unlisted, update
from surface.python_package import ask_package


@pytest.mark.parametrize("name", PRESENT)
def test_the_list_is_kept_and_whole(name):
    listed, present = read(path_of(name)), PRESENT[name]()
    if broken := broken_promises(listed, present):
        pytest.fail("\n".join(["Programs rely on these; see docs/compatibility.md.", *broken]), False)
    if new := unlisted(listed, present):
        advice = "If these are meant to be public for good, run tests/promises/update_surface.py."
        pytest.fail("\n".join([advice, *new]), False)


def test_the_library_exports_what_the_headers_declare_and_no_more():
    assert c_interface.exports() == c_interface.declared_exports()
    promised = {entry.name for entry in read(path_of("c"))}
    assert {f"function {name}" for name in c_interface.runtime_exports()} <= promised


def test_python_modules_say_what_is_public():
    assert ask_package("strays") == []


KEPT = [
    ("f(a)", "f(a, b=1)"),
    ("f(a)", "f(a=1)"),
    ("f(a=9+)", "f(a=10+)"),
    ("f(*, a=1)", "f(a=1)"),
    ("f(*, a:x|y, c=1)", "f(*, b=2, c=1, a:x|y|z)"),
    ("f(a)", "f(a, *, [--flag])"),
    ("C() -> Base", "C() -> Middle|Base"),
]
BROKEN = [
    ("f(a)", "g(a)"),
    ("f(a)", "f"),
    ("f(a)", "f()"),
    ("f(a)", "f(b)"),
    ("f(a)", "f(a, b)"),
    ("f(a)", "f(a, *, b)"),
    ("f(a)", "f(*, a)"),
    ("f(a, b)", "f(b, a)"),
    ("f(a=1)", "f(b=1, a=1)"),
    ("f(a=1)", "f(a)"),
    ("f(a=10+)", "f(a=9+)"),
    ("f(*, a=1)", "f(*, a=2)"),
    ("f(*, a=1, b=1)", "f(*, a=1)"),
    ("f(*, a:x|y)", "f(*, a:x)"),
    ("f(*, [--flag])", "f(*, [--flag:value])"),
    ("f([a])", "f(a)"),
    ("C() -> Middle|Base", "C() -> Base"),
]


@pytest.mark.parametrize(("old", "new"), KEPT + BROKEN)
def test_an_update_only_adds(tmp_path, old, new):
    path, is_kept = tmp_path / "list.txt", (old, new) in KEPT
    path.write_text(f"{old}\n")
    assert unlisted(read(path), [Entry.parse(new)]) == [new]
    assert len(update(path, [Entry.parse(new)])) == (0 if is_kept else 1)
    assert path.read_text() == f"{new if is_kept else old}\n"


@pytest.mark.parametrize(
    ("header", "old", "new", "broken"),
    [
        ("iter.h", "hr_iter_epoch(", "hr_iter_round(", ["function hr_iter_epoch"]),
        ("iter.h", "uint64_t taken", "uint32_t taken", ["function hr_iter_seek"]),
        ("iter.h", "int hr_iter_threads", "size_t hr_iter_threads", ["function hr_iter_threads"]),
        ("iter.h", "uint64_t taken", "uint64_t renamed", []),
        ("base.h", "message[1024]", "message[512]", ["struct hr_error"]),
        ("base.h", "HR_ERR_IO = 2", "HR_ERR_IO = 20", ["enum hr_status"]),
        ("base.h", "HR_OK = 0,", "HR_OK = 0, HR_ERR_NEW = 99,", []),
        ("base.h", "uint64_t total);", "int total);", ["struct hr_observer"]),
        ("tensor.h", "    void *data;\n", "    void *data;\n    int more;\n", ["struct hr_tensor"]),
        ("tensor.h", "HR_MAX_RANK = 8", "HR_MAX_RANK = 9", ["constant HR_MAX_RANK"]),
        ("train.h", "double loss_scale;", "double loss_scale, more;", []),
        ("train.h", "epoch, step, steps;", "step, epoch, steps;", ["struct hr_step_report"]),
        ("pipeline.h", "(UINT64_MAX - 1)", "(UINT64_MAX - 2)", ["macro HR_UNKNOWN"]),
        ("graph.h", "typedef int32_t hr_ref", "typedef int64_t hr_ref", ["type hr_ref"]),
        ("function.h", "bool *keep", "int *keep", ["callback hr_predicate_fn"]),
    ],
)
def test_a_change_to_a_header_is_judged(tmp_path, header, old, new, broken):
    folder = shutil.copytree(c_interface.HEADERS, tmp_path / "headrace")
    before, text = c_interface.declared(folder), (folder / header).read_text()
    assert old in text
    (folder / header).write_text(text.replace(old, new, 1))
    after = {entry.name: entry for entry in c_interface.declared(folder)}
    assert [each.name for each in before if broken_promises([each], [*after.values()])] == broken
