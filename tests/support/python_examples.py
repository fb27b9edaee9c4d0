"""Running the training loops of examples/python."""

import re
import subprocess
import sys

from binding import ENVIRONMENT
from command import FASHION_MNIST, ROOT, needs

ROWS = 1281  # 20 batches and one row, so that of two ranks one needs a filler


def train(name, *args, launcher=()):
    """The right answers after each epoch."""
    arguments = [ROOT / "examples/python" / name, "--data", needs(FASHION_MNIST), "--rows", ROWS, *args]
    result = subprocess.run(
        [sys.executable, *map(str, [*launcher, *arguments, "--epochs", 2])],
        capture_output=True,
        text=True,
        env={**ENVIRONMENT, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"},
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    scores = re.findall(r"epoch \d+: (\d+) of (\d+) right", result.stdout)
    assert {int(rows) for _, rows in scores} <= {ROWS}
    return [int(right) for right, _ in scores]
