"""The manual page as groff shows it, and the completions as each shell runs them."""

import json
import os
import pty
import re
import subprocess

import pytest
from command import failure, run

AWKWARD_FILE = "it's a $(name).json"
COMPLETED = {
    "conv": ["convert"],
    "convert a b --max-s": ["convert", "a", "b", "--max-side"],
    "cat --no-s": ["cat", "--no-seek-index"],
    "cat --device cp": ["cat", "--device", "cpu"],
    "cat it": ["cat", AWKWARD_FILE],
    "cat --resume it": ["cat", "--resume", AWKWARD_FILE],
    "cat --limit it": ["cat", "--limit", "it"],
    "verify --max-s": ["verify", "--max-s"],
    "ops --mar": ["ops", "--markdown"],
    "ops it": ["ops", "it"],
    "help hwc_": ["help", "hwc_to_chw"],
}


def test_the_manual_page_shows_every_sentence_as_it_is():
    groff = ["groff", "-man", "-Tutf8", "-ww", "-rLL=2000n", "-P-cbou"]
    shown = subprocess.run(groff, input=run("help", "--man").stdout, capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    page = " ".join(shown.stdout.split())
    flags = re.findall(r"^- `(--.*?)`: (.*)$", run("help", "--markdown").stdout, re.M)
    entries = [(entry["name"], entry["doc"]) for entry in json.loads(run("help", "--json").stdout)]
    assert len(flags) > 50
    assert [name for name, doc in flags + entries if f"{name} {doc}" not in page] == []


@pytest.fixture
def folder(tmp_path, shell):
    (tmp_path / AWKWARD_FILE).touch()
    (tmp_path / "_headrace").write_text(run("help", "--completion", shell).stdout)
    return tmp_path


def type_into(command, keys, folder):
    """Runs an interactive shell on a terminal until it exits."""
    ours, theirs = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "dumb"}
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **terminal) as shell:
        os.close(theirs)
        os.write(ours, keys.encode())
        try:
            while os.read(ours, 4096):
                pass
        except OSError:  # how a terminal says that its other end has closed
            os.close(ours)
    assert shell.returncode == 0


@pytest.mark.parametrize(
    ("shell", "flag", "setup"),
    [
        ("bash", "--norc", ". ./_headrace"),
        ("zsh", "-f", "fpath=(~ $fpath); autoload compinit; compinit -uD"),
        ("zsh", "-f", "autoload compinit; compinit -uD; . ./_headrace"),
    ],
)
def test_pressing_tab(folder, shell, flag, setup):
    record = 'headrace() { printf "%s|" "$@" >> typed; echo >> typed; }'
    lines = [setup, record, *(f"headrace {start}\t" for start in COMPLETED), "exit 0", ""]
    type_into(["timeout", "--signal=KILL", "120", shell, flag, "-i"], "\n".join(lines), folder)
    typed = [line.removesuffix("|").split("|") for line in (folder / "typed").read_text().splitlines()]
    assert [[word.removesuffix("=") for word in words] for words in typed] == list(COMPLETED.values())


@pytest.mark.parametrize("shell", ["fish"])
def test_what_fish_offers(folder, shell):
    script = 'source _headrace; for start in $argv; echo (complete -C "headrace $start")[1]; end'
    printed = subprocess.check_output([shell, "--no-config", "-c", script, *COMPLETED], cwd=folder, text=True)
    offers = dict(zip(COMPLETED, printed.splitlines(), strict=True))
    for start, words in COMPLETED.items():
        assert offers[start].split("\t")[0] == ("" if start.split() == words else words[-1])
    assert offers["cat --no-s"] == "--no-seek-index\tDoes without the JPEG seek index."


def test_wrong_requests():
    assert 'takes bash, zsh or fish, not "csh"' in failure("help", "--completion", "csh", status=2)
    assert "--man takes no name" in failure("help", "--man", "cat", status=2)
    assert "no other flag" in failure("help", "--completion", "zsh", "--json", status=2)
