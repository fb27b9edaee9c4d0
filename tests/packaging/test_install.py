"""`cmake --install`, and programs that are built against what it leaves."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import BUILD, ROOT, pipeline, run
from samples import TRAINING_RECIPE, digest, photo_folder
from texts import sentence_piece_pipeline

CONSUMER = Path(__file__).parent / "consumer"


def output(*command, status=0, **environment):
    result = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment})
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr if status else result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    (library,) = prefix.rglob("libheadrace.so")
    return library.parent


@pytest.fixture(scope="module")
def programs(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumer")
    output("cmake", "-S", CONSUMER, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", folder)
    return folder


@pytest.fixture
def recipe(tmp_path):
    stages = {"op": "shuffle"}, TRAINING_RECIPE, {"op": "batch", "size": 4}
    return pipeline(tmp_path / "recipe.json", photo_folder(tmp_path / "photos"), *stages)


def test_no_file_names_the_checkout_or_the_first_prefix(prefix):
    texts = [path.read_text() for pattern in ("*.cmake", "*.pc") for path in prefix.rglob(pattern)]
    texts.append(output("readelf", "--dynamic", prefix / "bin/headrace"))
    assert len(texts) == 5
    assert not [text for text in texts if str(ROOT) in text or str(prefix.parent / "first") in text]


def test_the_command_finds_the_library_and_the_plugin(prefix, tmp_path):
    assert "[libheadrace.so.0]" in output("readelf", "--dynamic", prefix / "bin/headrace")
    printed = output(prefix / "bin/headrace", "cat", sentence_piece_pipeline(tmp_path))
    assert json.loads(printed) == {"text": digest(np.int32([1, 2]))}


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("man/man1/headrace.1", ["--man"]),
        ("bash-completion/completions/headrace.bash", ["--completion", "bash"]),
        ("zsh/site-functions/_headrace", ["--completion", "zsh"]),
        ("fish/vendor_completions.d/headrace.fish", ["--completion", "fish"]),
    ],
)
def test_the_help_files(prefix, path, flags):
    assert (prefix / "share" / path).read_text() == run("help", *flags).stdout


@pytest.mark.parametrize(("name", "is_shared"), [("with_shared", True), ("with_static", False)])
def test_find_package(programs, recipe, name, is_shared):
    assert output(programs / name, recipe) == "10\n"
    assert ("[libheadrace.so.0]" in output("readelf", "--dynamic", programs / name)) == is_shared


@pytest.mark.parametrize("is_shared", [True, False])
def test_pkg_config(libraries, recipe, tmp_path, is_shared):
    query = ["pkg-config", "--cflags", "--libs", *([] if is_shared else ["--static"]), "headrace"]
    flags = shlex.split(output(*query, PKG_CONFIG_LIBDIR=str(libraries / "pkgconfig")))
    flags.append(f"-Wl,-rpath,{libraries}" if is_shared else "-static")
    program = tmp_path / "program"
    output("cc", "-std=c11", "-pedantic-errors", CONSUMER / "count_rows.c", "-o", program, *flags)
    assert output(program, recipe) == "10\n"
    assert ("[libheadrace.so.0]" in output("readelf", "--dynamic", program)) == is_shared


def test_where_programs_find_the_plugin(programs, libraries, tmp_path):
    pieces = sentence_piece_pipeline(tmp_path)
    assert output(programs / "with_shared", pieces) == "1\n"
    static = shutil.copy(programs / "with_static", tmp_path)
    assert f"cannot load {tmp_path}/libheadrace_sentencepiece.so" in output(static, pieces, status=1)
    assert output(static, pieces, LD_LIBRARY_PATH=str(libraries)) == "1\n"
    shutil.copy(libraries / "libheadrace_sentencepiece.so", tmp_path)
    assert output(static, pieces) == "1\n"


def test_arguments_in_cpp(programs, tmp_path):
    assert output(programs / "in_cpp", photo_folder(tmp_path)) == "4\n4\n"


@pytest.mark.parametrize(("compiler", "standard"), [("cc", "c11"), ("c++", "c++11"), ("c++", "c++20")])
def test_each_header_compiles_alone(prefix, compiler, standard):
    headers = sorted((prefix / "include/headrace").iterdir())
    assert [header.name for header in headers] == sorted(os.listdir(ROOT / "include/headrace"))
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic-errors", "-Werror", f"-std={standard}"]
    output(compiler, *strict, f"-I{prefix}/include", "-x", standard[:-2], *headers)


def test_a_plain_configuration_builds_no_tests_or_benchmarks(tmp_path):
    output("cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja")
    compiled = json.loads((tmp_path / "compile_commands.json").read_text())
    written = [Path(entry["file"]) for entry in compiled if not Path(entry["file"]).is_relative_to(tmp_path)]
    assert {path.relative_to(ROOT).parts[0] for path in written} == {"src"}
    assert "check_FOUND" not in (tmp_path / "CMakeCache.txt").read_text()


def test_the_manual_lists_the_packages_that_the_build_installs():
    manual = (ROOT / "docs/installing.md").read_text()
    listed = re.search(r"^apt install (.*?)^```", manual, re.M | re.S)[1]
    listed += " ".join(re.findall(r"^\| .* \| `(lib[^`]*-dev [^`]*)` \|$", manual, re.M))
    needed = re.search(r"build_packages=\((.*?)\)", (ROOT / "scripts/setup.sh").read_text(), re.S)[1]
    assert set(listed.split()) - {"\\"} == set(needed.split())
