"""Talking to tests/driver, which runs pipelines that hold C functions."""

import json
import subprocess

from command import BUILD


class Driver:
    """One process for one pipeline.

    The description is a pipeline file's, with the sources "callback" and "arrays" and the stages "transform"
    and "predicate" besides; pipeline_model/sources.py and functions.py say what those take.
    """

    def __init__(self, description):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([BUILD / "pipeline_driver"], text=True, **pipes)
        print(json.dumps(description), file=self.process.stdin)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.communicate()
        assert failure or self.process.returncode == 0

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, f"the driver ended with status {self.process.wait()}"
        return json.loads(answer)

    def convert(self, path, shards):
        self.ask(convert=str(path), shards=shards)

    def run(self, bad_rows, **request):
        """Opens an iterator with `threads`, `rank`, `world`, `memory`, `on_error` and `epochs`. Makes
        `warm_up` calls of hr_iter_next(), and goes to `state`, or else to `epoch` and `taken`. Counts the
        epoch if `count` is set. Then makes `calls` calls, or fewer if one fails.

        The answer has a "refusal"; or else "results" (a row, None for an epoch's end, or a failure's
        message), the "checksums" of the state after each, the last "state", the "length" of an epoch, and
        the lines of the file `bad_rows`.
        """
        answer = self.ask(bad_rows=str(bad_rows), **request)
        lines = bad_rows.read_text().splitlines() if bad_rows.exists() else []
        return {**answer, "bad_rows": [json.loads(line) for line in lines]}
