"""A sample of the ONNX seeds that the command can write as MindIR."""

import subprocess
import tempfile
from pathlib import Path

from command import BUILD

from . import onnx

ONE_IN = 8


def seeds():
    with tempfile.TemporaryDirectory() as name:
        source, written = Path(name, "in.onnx"), Path(name, "out.mindir")
        for model in list(onnx.seeds())[::ONE_IN]:
            source.write_bytes(model)
            command = [BUILD / "headrace", "model", "convert", source, written, "--force"]
            if subprocess.run(command, capture_output=True).returncode == 0:
                yield written.read_bytes()
