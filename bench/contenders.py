"""How to get one timed round out of each contender."""

import json
import os
import shutil
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench import inputs, recipes
from bench.cases import DUELS, rival_name
from bench.duel import Duel
from bench.machine import (
    HEADRACE,
    ROOT,
    TURBO_CROP,
    WORK,
    need_packages,
    pinned,
    python_of,
    python_with_package,
)
from bench.peers.timing import Job

Round = dict[str, Any]  # has "samples_per_second", and whatever else the contender reports


@dataclass(frozen=True)
class Task:
    recipe: str
    folder: Path
    cores: int
    seconds: float


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Contender(ABC):
    """Failures are CalledProcessError, with the cause in its `stderr`."""

    title: str
    note = ""  # how its work differs from ours

    @abstractmethod
    def run_round(self, task: Task) -> Round: ...

    def close(self) -> None:  # noqa: B027 - most contenders keep nothing between rounds
        """Ends the rounds of one task."""


@dataclass
class HeadracePipeline(Contender):
    title: str
    describe: Callable[[Task], dict[str, Any]]

    def run_round(self, task: Task) -> Round:
        file = WORK / "pipeline.json"
        file.write_text(json.dumps(self.describe(task)))
        flags = ["--seconds", task.seconds, "--threads", task.cores, "--json"]
        return dict(json.loads(output_of(pinned(task.cores, HEADRACE, "bench", file, *flags))))


def recipe_on(path: Path, task: Task) -> dict[str, Any]:
    return {"source": {"path": str(path)}, "stages": recipes.stages(task.recipe)}


@dataclass
class HeadraceFromPython(Contender):
    title: str
    arrays: str
    environment: str

    def run_round(self, task: Task) -> Round:
        file = WORK / "pipeline.json"
        file.write_text(json.dumps(recipe_on(inputs.records_of(task.folder), task)))
        program = [*python_with_package(self.environment), ROOT / "bench" / "from_python.py"]
        command = pinned(task.cores, *program, file, self.arrays, task.cores, task.seconds)
        return dict(json.loads(output_of(command)))


class HeadraceConvert(Contender):
    title = "Headrace, convert"

    def run_round(self, task: Task) -> Round:
        """Times the whole command, from its start until the records are safe on disk, as often as fits."""
        out = inputs.INPUTS / "converted"
        command = [HEADRACE, "convert", task.folder, out / "set.mindrecord", "--threads", task.cores]
        wall_times: list[float] = []
        while sum(wall_times) < task.seconds:
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            os.sync()
            start = time.perf_counter()
            output_of(pinned(task.cores, *command))
            wall_times.append(time.perf_counter() - start)
        jpegs = inputs.find_jpegs(task.folder)
        return {
            "samples_per_second": len(jpegs) * len(wall_times) / sum(wall_times),
            "wall_times": wall_times,
            "jpeg_bytes": sum(path.stat().st_size for path in jpegs),
            "index_bytes": sum(path.stat().st_size for path in out.glob("*.seek")),
        }


class TurboCrop(Contender):
    title = "libjpeg-turbo"
    note = "files held in memory; crops are decoded in part and go through our resampler"

    def run_round(self, task: Task) -> Round:
        command = [TURBO_CROP, task.folder, task.seconds]
        if task.recipe != "decode":
            command += [task.cores, json.dumps(recipes.after_decoding(task.recipe))]
        return dict(json.loads(output_of(pinned(task.cores, *command))))


@dataclass
class Peer(Contender):
    """A program of bench/peers, which stays stopped between its rounds; see peers/timing.py."""

    title: str
    module: str
    environment: str
    packages: tuple[str, ...] = ()
    note: str = ""
    process: subprocess.Popen[bytes] | None = None

    @property
    def report_file(self) -> Path:
        return WORK / f"{self.module}.json"

    @property
    def log_file(self) -> Path:
        return WORK / f"{self.module}.log"

    def start(self, task: Task) -> subprocess.Popen[bytes]:
        need_packages(*self.packages)
        job = Job(task.recipe, str(task.folder), task.cores, task.seconds, str(self.report_file))
        program = [python_of(self.environment), "-m", f"bench.peers.{self.module}", json.dumps(asdict(job))]
        with self.log_file.open("w") as log:
            return subprocess.Popen(
                pinned(task.cores, *program),
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def run_round(self, task: Task) -> Round:
        if self.process is None:
            self.process = self.start(task)
        else:
            os.killpg(self.process.pid, signal.SIGCONT)
        # WNOWAIT leaves a dead process uncollected, so that its number is still ours in close().
        event = os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        assert event is not None
        if event.si_code != os.CLD_STOPPED:
            raise subprocess.CalledProcessError(
                event.si_status, self.module, stderr=self.log_file.read_text()
            )
        return dict(json.loads(self.report_file.read_text()))

    def close(self) -> None:
        if self.process is not None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


def contenders_of(duel: Duel) -> dict[str, Contender]:
    return {
        duel.name: HeadracePipeline("Headrace", lambda task: duel.pipeline(task.folder)),
        rival_name(duel): Peer(**asdict(duel.rival)),
    }


CONTENDERS: dict[str, Contender] = {
    "folder": HeadracePipeline("Headrace, folder", lambda task: recipe_on(task.folder, task)),
    "records": HeadracePipeline(
        "Headrace, records", lambda task: recipe_on(inputs.records_of(task.folder), task)
    ),
    "python": HeadraceFromPython("Headrace, records, from Python", "numpy", "tools"),
    "python-torch": HeadraceFromPython("Headrace, records, headrace.torch", "torch", "torch"),
    "convert": HeadraceConvert(),
    "turbo": TurboCrop(),
    "dali": Peer("DALI, CPU", "dali", "dali"),
    "tf.data": Peer(
        "tf.data", "tf_data", "tensorflow", note="less work: no antialiasing, HWC, smaller crops"
    ),
    "pytorch": Peer("PyTorch DataLoader", "torch_loader", "torch"),
    "mindspore": Peer(
        "MindSpore", "mindspore_dataset", "mindspore", note="less work on photos: no antialiasing"
    ),
    "spdl": Peer("SPDL", "spdl_pipeline", "torch", packages=("ffmpeg",)),
    "ffcv": Peer(
        "FFCV",
        "ffcv_loader",
        "ffcv",
        packages=("g++", "libopencv-dev", "libturbojpeg0-dev", "python3-dev"),
        note="less work: reads its own re-encoding of the photos (4:2:0, quality 90); HWC in memory",
    ),
    **{name: contender for duel in DUELS for name, contender in contenders_of(duel).items()},
}
