import os

import headrace as hr
import pytest
from stores.mock import MockStore
from stores.settings import variables

pytestmark = pytest.mark.skipif("tsan" in os.environ.get("LD_PRELOAD", ""), reason="TSan forbids such a fork")

ROWS = [{"bytes": bytes([row]) * 100000} for row in range(40)]


def test_the_child_of_a_fork_reads_what_its_parent_has_open(tmp_path, monkeypatch):
    with MockStore() as store:
        for name, value in variables(f"http://127.0.0.1:{store.server_port}", tmp_path).items():
            monkeypatch.setenv(name, value)
        with hr.RecordWriter("s3://data/set.mindrecord") as writer:
            for row in ROWS:
                writer.write(row)
        records = hr.mindrecord("s3://data/set.mindrecord")
        assert next(iter(records.take(1)))["bytes"] == ROWS[0]["bytes"]
        child = os.fork()
        is_same = False
        try:
            is_same = [dict(row) for row in records] == ROWS
        finally:
            if child == 0:
                os._exit(0 if is_same else 1)
        assert (is_same, os.waitpid(child, 0)[1]) == (True, 0)
        store.shutdown()
