"""Following a tutorial as its reader does: in one shell, block by block."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from binding import ENVIRONMENT
from command import BUILD, FASHION_MNIST, ROOT, needs
from manual import Block, blocks_of

NUMBER = r"\d+(?:\.\d+)?"
MEASURED = re.compile(rf"{NUMBER}(?= s$| samples/s)|(?<=loss ){NUMBER}|(?<=\"score\": ){NUMBER}", re.M)
ACCURACY = re.compile(rf"(?<=accuracy ){NUMBER}")
ACCURACY_TOLERANCE = 2  # points: another processor rounds differently, and so trains to other weights


@dataclass
class Step:
    block: Block
    shown: Block | None = None


def steps_of(page):
    steps = []
    for block in blocks_of(page):
        if block.language == "text":
            assert steps[-1].block.language == "sh" and not steps[-1].shown, f"{block} follows no command"
            steps[-1].shown = block
        else:
            assert block.file or block.language == "sh", f"{block} is neither saved nor a command"
            steps.append(Step(block))
    return steps


def script_of(steps, logs):
    """Each step leaves what it printed in logs/LINE, and the commands that failed in logs/LINE.failed."""
    lines = ['trap \'echo "$BASH_COMMAND" >>"$log.failed"\' ERR']
    for block in (step.block for step in steps):
        code = f"printf %s {shlex.quote(block.code)} >{block.file}\n" if block.file else block.code
        lines += [f"log={shlex.quote(str(logs / str(block.line)))}", f'{{\n{code}}} >"$log" 2>&1']
    return "\n".join(lines)


def comparable(text, figures_vary):
    if figures_vary:
        return re.sub(r" +", " ", re.sub(NUMBER, " N", text))
    return ACCURACY.sub("N", MEASURED.sub("N", text))


def is_shown_by(printed, shown, figures_vary=False):
    lines = comparable(shown, figures_vary).splitlines()
    pattern = "".join(r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + "\n" for line in lines)
    accuracies = zip(ACCURACY.findall(printed), ACCURACY.findall(shown), strict=True)
    return bool(re.fullmatch(pattern, comparable(printed, figures_vary))) and all(
        abs(float(got) - float(want)) <= ACCURACY_TOLERANCE for got, want in accuracies
    )


def checkout_in(folder):
    """One whose build/ is the build under test."""
    folder.mkdir()
    for name in "examples", "include", "models":
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").symlink_to(BUILD)
    return folder


def follow(page, folder, modules=()):
    if str(FASHION_MNIST) in page.read_text():
        needs(FASHION_MNIST)
    steps = [step for step in steps_of(page) if not step.block.why_skipped(modules)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(
        ["bash", "-c", script_of(steps, folder)],
        cwd=checkout_in(folder / "checkout"),
        env={**ENVIRONMENT, "PATH": path, "TMPDIR": str(folder), "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        timeout=600,
    )
    for step in steps:
        printed = (folder / str(step.block.line)).read_text()
        shown = step.shown.code if step.shown else ""
        has_failed = (folder / f"{step.block.line}.failed").exists()
        report = f"{step.block} {'failed, and ' if has_failed else ''}printed:\n{printed}"
        assert has_failed == ("error: " in shown), report
        assert is_shown_by(printed, shown, step.shown and step.shown.figures_vary), report
