"""Running the command on input that is past a limit. With pytest -s, it prints what each refusal cost."""

import os
import re
import subprocess
import sys

from command import BUILD

IS_SANITIZED = bool(re.search(r"^HEADRACE_SANITIZE:\w+=\w", (BUILD / "CMakeCache.txt").read_text(), re.M))
MOST_BYTES = 100e6

# A child's peak of memory starts at its parent's, so a small process stands between.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def with_limits(**limits):
    """An `env` for command.run()."""
    return {"HEADRACE_LIMITS": ",".join(f"{name}={value}" for name, value in limits.items())}


def refusal(limit, *args, **limits):
    """The message of a command that `limit` must stop, and cheaply."""
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-c", MEASURE, BUILD / "headrace", *map(str, args)],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **with_limits(**limits)},
        timeout=600,
    )
    *messages, cost = result.stderr.splitlines()
    seconds, peak_bytes = map(float, cost.split())
    assert result.returncode == 1, result.stderr
    assert f"HEADRACE_LIMITS={limit}=N" in messages[-1]
    print(f"\n{seconds:.2f} s, {peak_bytes / 1e6:.0f} MB: {messages[-1]}")
    assert IS_SANITIZED or peak_bytes < MOST_BYTES
    return messages[-1]
