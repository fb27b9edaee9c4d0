"""The wheel that `./dev wheel` makes, in fresh environments."""

import http.client
import os
import re
import signal
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import PIL
import pytest
from command import BUILD, ROOT, lines, pipeline, run, transforms
from environments import Environment, check_photo_recipe_and_conversion, check_plugin
from samples import digest, encode, mnist_folder, noise, write_files
from sounds import wav
from training import idx_folder, recipe

PIXELS = np.repeat(noise(5, 6, 1), 3, axis=2)
OBJECT = "<name>cat</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>5</ymax></bndbox>"
# What every manylinux system has, and so the wheel may leave out.
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+))\.so.*"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    if "HEADRACE_WHEEL_TOOLS" not in os.environ:
        pytest.skip("./dev test packaging sets up the tools that build the wheel")
    python = Path(os.environ["HEADRACE_WHEEL_TOOLS"], "bin/python")
    command = [python, ROOT / "scripts/build_wheel.py", BUILD, tmp_path_factory.mktemp("dist")]
    return Path(subprocess.check_output(command, text=True).strip())


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("bare"), wheel)


def bundled_libraries(environment):
    packages = environment.packages
    return [*packages.glob("headrace.libs/*"), *packages.glob("headrace/_lib/headrace_*")]


def check_dashboard(environment, folder, **variables):
    command = [environment.folder / "bin/headrace", "insight", folder, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={"PATH": os.defpath, **variables}
    ) as server:
        try:
            connection = http.client.HTTPConnection(server.stdout.readline().split("/")[2], timeout=30)
            connection.request("GET", "/")
            assert b"Chart.js" in connection.getresponse().read()
        finally:
            server.send_signal(signal.SIGINT)


def check_libraries_that_load_on_first_use(environment, folder, **variables):
    files = {"a/1.gif": encode(PIXELS, "GIF"), "a/2.webp": encode(PIXELS, "WEBP", lossless=True)}
    pictures = pipeline(folder / "p.json", write_files(folder / "pictures", files), transforms("decode"))
    assert [row["image"] for row in environment.lines("cat", pictures, **variables)] == [digest(PIXELS)] * 2

    clips = write_files(folder / "clips", {"a/1.wav": wav(np.int16([16384, -8192]))})
    sounds = pipeline(folder / "s.json", clips, transforms("decode_audio", column="audio"))
    (row,) = environment.lines("cat", sounds, **variables)
    assert row["audio"] == digest(np.float32([[0.5, -0.25]]))

    files = {
        "ImageSets/Main/train.txt": b"x\n",
        "JPEGImages/x.jpg": encode(PIXELS, "JPEG"),
        "Annotations/x.xml": f"<annotation><object>{OBJECT}</object></annotation>".encode(),
    }
    (row,) = environment.lines("cat", write_files(folder / "voc", files), **variables)
    assert [row] == lines("cat", folder / "voc")
    assert row["bbox"]["shape"] == [1, 4]

    check_plugin(environment, folder, **variables)
    check_dashboard(environment, folder, **variables)


def test_it_is_small_and_needs_only_numpy(wheel, bare):
    assert re.fullmatch(r"headrace-[\d.]+-cp311-abi3-manylinux_.*\.whl", wheel.name)
    assert wheel.stat().st_size < 15_000_000
    assert {path.name.split("-")[0] for path in bare.packages.glob("*.dist-info")} == {"headrace", "numpy"}


def test_it_holds_the_stubs_and_one_copy_of_the_library(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        copies = [name for name in names if b"cannot load OpenBLAS" in archive.read(name)]
    assert copies == ["headrace/_lib/libheadrace.so.0"]
    source = ROOT / "bindings/python"
    typing = {str(path.relative_to(source)) for path in source.rglob("*.pyi")} | {"headrace/py.typed"}
    assert len(typing) > 1
    assert typing <= set(names)


def test_each_bundled_library_has_its_licence(bare):
    (folder,) = bare.packages.glob("headrace-*.dist-info/licenses/bundled")
    packages = dict(re.findall(r"^(\S+): package (\S+),", (folder / "README.txt").read_text(), re.M))
    assert {"msgpack.h", "xxhash.h"} <= packages.keys()
    assert "libmp3lame0" not in packages.values()
    for library in bundled_libraries(bare):
        name = re.sub(r"^headrace_|-[0-9a-f]{8}", "", library.name)
        (package,) = [package for file, package in packages.items() if file.startswith(name)]
        assert "copyright" in (folder / f"{package}.copyright").read_text().lower()
    assert any("LESSER GENERAL PUBLIC" in path.read_text() for path in folder.glob("common-licenses/*"))


def test_the_photo_recipe_and_a_conversion(bare, tmp_path):
    check_photo_recipe_and_conversion(bare, tmp_path)


def test_the_command_keeps_its_status_and_ends_quietly_on_a_closed_pipe(bare, tmp_path):
    assert bare.run("python", "-m", "headrace", "--version").stdout == run("--version").stdout
    assert "unknown command" in bare.run("headrace", "nothing", status=2).stderr
    command = [bare.folder / "bin/headrace", "cat", mnist_folder(tmp_path, noise(3, 28, 28))]
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")


def test_it_loads_no_library_that_a_bare_machine_may_lack(bare, tmp_path):
    check_libraries_that_load_on_first_use(
        bare, tmp_path, LD_DEBUG="files", LD_DEBUG_OUTPUT=f"{tmp_path}/log"
    )
    # The log of each process goes on from Python's into the command's.
    logs = [log.read_text().rpartition("initialize program: headrace") for log in tmp_path.glob("log.*")]
    linked = subprocess.check_output(["ldd", bare.packages / "headrace/_lib/headrace"], text=True)
    paths = [path for *_, log in logs for path in re.findall(r"calling init: (.*)", log)]
    paths += re.findall(r"=> (.*) \(", linked)
    names = {Path(path).name for path in paths}
    assert {library.name for library in bundled_libraries(bare)} <= names
    outside = {Path(path).name for path in paths if not path.startswith(str(bare.packages))}
    assert [name for name in outside if not re.fullmatch(SYSTEM_LIBRARIES, name)] == []


def test_other_copies_of_the_bundled_libraries_are_never_called(bare, tmp_path):
    """A decoy, loaded first, has each of their functions under its usual name, and traps."""
    nm = ["nm", "--dynamic", "--defined-only", "--without-symbol-versions", *bundled_libraries(bare)]
    functions = re.findall(r" T (?:headrace_)?(\w+)$", subprocess.check_output(nm, text=True), re.M)
    source = "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in set(functions))
    decoy = tmp_path / "decoy.so"
    subprocess.run(["cc", "-shared", "-o", decoy, "-xc", "-"], input=source, text=True, check=True)
    unprotected = subprocess.run([BUILD / "headrace", "help"], env={"LD_PRELOAD": str(decoy)})
    assert unprotected.returncode in (-signal.SIGILL, -signal.SIGTRAP)

    check_photo_recipe_and_conversion(bare, tmp_path, LD_PRELOAD=str(decoy))
    check_libraries_that_load_on_first_use(bare, tmp_path, LD_PRELOAD=str(decoy))


@pytest.mark.parametrize("imports", ["headrace, sqlite3, PIL.Image", "sqlite3, PIL.Image, headrace"])
def test_beside_pillow_and_sqlite(bare, tmp_path, imports):
    prelude = f"""
import glob, os, sys
sys.path.append({str(Path(PIL.__file__).parents[1])!r})
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
import {imports}
assert PIL.Image.open({str(tmp_path / "photos/cat/0.jpg")!r}).convert("L").size == (130, 60)
(index,) = glob.glob({str(tmp_path / "*.db")!r})
assert sqlite3.connect(index).execute("select count(*) from INDEXES").fetchone() == (10,)
"""
    check_photo_recipe_and_conversion(bare, tmp_path, prelude)


def test_icu_is_the_systems_and_its_absence_is_explained(bare, tmp_path):
    (tmp_path / "rows.txt").write_text("Straße\n")
    source = {"op": "text_file", "path": "rows.txt"}
    folded = pipeline(tmp_path / "p.json", source, transforms("case_fold", column="text"))
    assert bare.lines("cat", folded) == [{"text": "strasse"}]
    hiding = write_files(tmp_path / "hiding", {f"libicuuc.so.{version}": b"" for version in range(200)})
    message = bare.run("headrace", "cat", folded, status=1, LD_LIBRARY_PATH=str(hiding)).stderr
    assert "cannot load ICU: there is no libicuuc.so.N from version 60 on (on Debian, install" in message


def test_training_with_the_extra(wheel, tmp_path):
    environment = Environment(tmp_path / "environment", f"{wheel}[train]")
    arguments = (
        recipe(tmp_path / "r.json"),
        "--data",
        idx_folder(tmp_path / "data"),
        "--out",
        tmp_path / "out",
    )
    result = environment.run(
        "headrace", "train", *arguments, "--json", LD_DEBUG="files", HEADRACE_ISA="scalar"
    )
    assert f"calling init: {environment.packages}/scipy_openblas32/lib/" in result.stderr
    assert '"accuracy": 1.0' in result.stdout.splitlines()[-1]
