"""usage: build_wheel.py BUILD OUT

Makes a self-contained wheel in the folder OUT from a finished release build, and prints its path.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(sys.executable).parent

# What the library loads on first use, which auditwheel cannot see. ICU and OpenBLAS are too large.
LOADED_ON_FIRST_USE = [
    "libcivetweb.so.1",
    "libexpat.so.1",
    "libgif.so.7",
    "libsndfile.so.1",
    "libwebpdemux.so.2",
]
COMPILED_IN = [
    Path("/usr/include/msgpack.h"),
    Path("/usr/include/xxhash.h"),
    Path("/usr/share/javascript/chart.js/chart.min.js"),
]
PREFIX = "headrace_"  # as src/core/library.c expects


def run(*command: str | Path) -> str:
    environment = {**os.environ, "PATH": f"{TOOLS}:{os.environ['PATH']}"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def only(folder: Path, pattern: str) -> Path:
    (found,) = folder.glob(pattern)
    return found


def binaries(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]


def system_library(name: str) -> Path:
    path = Path(run("cc", f"-print-file-name={name}").strip())
    if not path.is_absolute():
        sys.exit(f"{name} is not installed")
    return path.resolve()


def symbols_of(*libraries: Path) -> set[str]:
    listing = run("nm", "--dynamic", "--defined-only", "--without-symbol-versions", *libraries)
    return set(re.findall(r"^\w+ [^A] (\S+)$", listing, re.M))  # A marks the name of a version


def rename_symbols(names: dict[str, str], files: list[Path]) -> None:
    with tempfile.NamedTemporaryFile("w") as table:
        table.writelines(f"{old} {new}\n" for old, new in sorted(names.items()))
        table.flush()
        for file in files:
            run("patchelf", "--rename-dynamic-symbols", table.name, file)


def drop_mp3_encoder(sndfile: Path) -> None:
    """Debian lists a file of LAME under the GPL. Reading sound asks it only for the names of genres, which
    Headrace never uses, so each call goes to a function that ignores its arguments and returns 0."""
    encoder = "libmp3lame.so.0"
    if encoder in run("patchelf", "--print-needed", sndfile).split():
        rename_symbols(dict.fromkeys(symbols_of(system_library(encoder)), "sched_yield"), [sndfile])
        run("patchelf", "--remove-needed", encoder, sndfile)


def stage(build: Path, project: Path) -> Path:
    """Lays out a project whose package has its binaries already. Returns the package's folder."""
    package = project / "bindings/python/headrace"
    shutil.copytree(ROOT / "bindings/python/headrace", package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "CMakeLists.txt", "README.md":
        shutil.copy(ROOT / name, project)
    run("cmake", "--install", build, "--component", "python", "--strip", "--prefix", package.parent)
    if not (package / "_lib/libheadrace_sentencepiece.so").exists():
        sys.exit(f"{build} lacks the Python extension or the SentencePiece plug-in")
    for name in LOADED_ON_FIRST_USE:
        copy = package / "_lib" / (PREFIX + name)
        shutil.copy(system_library(name), copy)
        run("patchelf", "--set-soname", copy.name, copy)
    drop_mp3_encoder(package / "_lib" / f"{PREFIX}libsndfile.so.1")
    return package


def origins_of_grafts(package: Path, grafts: list[Path]) -> list[Path]:
    """auditwheel copies libx.so.1.2 as libx-HASH.so.1.2."""
    listing = run("ldd", *binaries(package))
    linked = {Path(path).resolve() for path in re.findall(r"=> (/.*) \(0x", listing)}
    by_name = {path.name: path for path in linked}
    return [by_name[re.sub(r"-[0-9a-f]{8}\.", ".", graft.name)] for graft in grafts]


def prefix_symbols(bundled: list[Path], users: list[Path]) -> None:
    """A name of its own keeps a library apart from other copies, but not its symbols: the dynamic linker
    prefers those of the program, and of whatever was loaded with RTLD_GLOBAL."""
    rename_symbols({name: PREFIX + name for name in symbols_of(*bundled)}, users)


def debian_package(path: Path) -> str:
    # Debian 12 lists some files under /lib, which is a link to /usr/lib.
    owners = run("dpkg-query", "--search", f"*{str(path).removeprefix('/usr')}").splitlines()
    return owners[0].split(": ")[0]


def gather_licences(origins: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True)
    index = [
        "These files of Debian packages are in this wheel. Only the names by which they link were changed.",
        "NAME.copyright gives a package's terms, and common-licenses holds the texts that those refer to.",
        "`apt-get source SOURCE=VERSION` fetches its source.\n",
    ]
    for origin in sorted(origins):
        fields = "${Package} ${source:Package}=${source:Version}"
        name, source = run("dpkg-query", "--show", "--showformat", fields, debian_package(origin)).split()
        index.append(f"{origin.name}: package {name}, source {source}")
        terms = Path("/usr/share/doc", name, "copyright").read_text()
        (folder / f"{name}.copyright").write_text(terms)
        for licence in re.findall(r"/usr/share/(common-licenses/[\w.+-]*\w)", terms):
            (folder / licence).parent.mkdir(exist_ok=True)
            shutil.copy(Path("/usr/share", licence), folder / licence)
    (folder / "README.txt").write_text("\n".join(index) + "\n")


def build_wheel(build: Path, out: Path, scratch: Path) -> Path:
    package = stage(build, scratch / "project")
    settings = ["-Cwheel.cmake=false", "-Cwheel.platlib=true"]
    run(
        "pyproject-build",
        "--wheel",
        "--no-isolation",
        *settings,
        "-o",
        scratch / "plain",
        scratch / "project",
    )
    run("auditwheel", "repair", "-w", scratch / "repaired", only(scratch, "plain/*.whl"))
    run("wheel", "unpack", "-d", scratch / "unpacked", only(scratch, "repaired/*.whl"))

    tree = only(scratch, "unpacked/*")
    grafts = binaries(tree / "headrace.libs")
    prefix_symbols([*grafts, *tree.glob(f"headrace/_lib/{PREFIX}*")], binaries(tree))
    origins = [*origins_of_grafts(package, grafts), *map(system_library, LOADED_ON_FIRST_USE), *COMPILED_IN]
    gather_licences(origins, only(tree, "*.dist-info") / "licenses/bundled")

    run("wheel", "pack", "-d", scratch, tree)
    out.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(only(scratch, "*.whl"), out))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if not shutil.which("dpkg-query"):
        sys.exit("The bundled libraries' licences come from dpkg, so build the wheel on Debian or Ubuntu.")
    with tempfile.TemporaryDirectory() as folder:
        print(build_wheel(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder)))
