import os
import subprocess
import sys

import pytest
from binding import ENVIRONMENT
from command import ROOT
from stores.mock import MockStore
from stores.settings import variables

PROGRAM = """
import os
import headrace as hr

rows = [bytes([row]) * 100000 for row in range(40)]
with hr.RecordWriter("s3://data/set.mindrecord") as writer:
    writer.write_all({"data": row} for row in rows)
records = hr.mindrecord("s3://data/set.mindrecord")
assert next(iter(records.take(1)))["data"] == rows[0]
child = os.fork()
assert [row["data"] for row in records] == rows
if child == 0:
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.skipif(
    "tsan" in os.environ.get("LD_PRELOAD", ""), reason="TSan allows no threads after such a fork"
)
def test_the_child_of_a_fork_reads_what_its_parent_has_open(tmp_path):
    with MockStore() as store:
        environment = {**ENVIRONMENT, **variables(f"http://127.0.0.1:{store.server_port}", tmp_path)}
        subprocess.run([sys.executable, "-c", PROGRAM], env=environment, check=True, timeout=60)
        store.shutdown()


THREADED = """
import headrace as hr
import os
from stores.mock import MockStore

with MockStore() as store:
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{store.server_port}"
    with hr.RecordWriter("s3://data/set.mindrecord") as writer:
        writer.write_all([{"label": 7}])
    for records in hr.mindrecord("s3://data/set.mindrecord"), hr.load("s3://data/set.mindrecord"):
        assert [row["label"] for row in records] == [7]
    store.shutdown()
"""


def test_other_threads_run_while_a_source_waits_for_the_store(tmp_path):
    """The store is one of those threads."""
    paths = os.pathsep.join([ENVIRONMENT["PYTHONPATH"], str(ROOT / "tests/support")])
    environment = {**ENVIRONMENT, **variables("http://127.0.0.1:0", tmp_path), "PYTHONPATH": paths}
    subprocess.run([sys.executable, "-c", THREADED], env=environment, check=True, timeout=60)
