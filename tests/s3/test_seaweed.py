"""Against a real S3 server. `./dev test s3` installs it, and names it in HEADRACE_WEED."""

import os
import subprocess
import threading

import pytest
from command import BUILD, failure, run
from stores.data import mixed_faults, shuffled, write_sets
from stores.proxy import Proxy
from stores.seaweed import Seaweed
from stores.settings import variables

NAMES = ["set.mindrecord", "set.tar", "set.tfrecord"]
FOLDER = "s3://data/a b/day=1+2"  # each of these characters has to be escaped

# No test may mount a small disk, so this gives the cache's writes the error of one.
FULL_DISK = """
#include <errno.h>
long pwritev(void) { errno = ENOSPC; return -1; }
long pwritev64(void) { return pwritev(); }
"""


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    return write_sets(tmp_path_factory.mktemp("sets"))


@pytest.fixture(scope="module")
def server(request, tmp_path_factory):
    if not os.environ.get("HEADRACE_WEED"):
        pytest.skip("SeaweedFS is absent, and installing it needs micromamba")
    photos, folder = request.getfixturevalue("sets").parent / "photos", tmp_path_factory.mktemp("seaweed")
    with Seaweed(os.environ["HEADRACE_WEED"], folder) as seaweed:
        settings = variables(f"http://127.0.0.1:{seaweed.port}", folder)
        for name in NAMES:
            run("convert", photos, f"{FOLDER}/{name}", "--shards", 2, env=settings)
        yield seaweed


@pytest.fixture(autouse=True)
def proxy(server, tmp_path, monkeypatch):
    front = Proxy(server.port)
    for name, value in variables(front.url, tmp_path).items():
        monkeypatch.setenv(name, value)
    yield front
    front.close()


@pytest.mark.parametrize("name", NAMES)
def test_drops_short_bodies_and_503s_leave_the_batches_unchanged(name, sets, proxy, tmp_path):
    expected = run("cat", shuffled(tmp_path, sets / name)).stdout
    proxy.fault = mixed_faults
    assert run("cat", shuffled(tmp_path, f"{FOLDER}/{name}")).stdout == expected
    assert set(proxy.faults) == {"drop", "short", "busy"}


def test_an_upload_in_parts_is_replaced_only_by_force(sets, proxy, tmp_path):
    photos, url = sets.parent / "photos", "s3://data/large/set.mindrecord"
    run("convert", photos, url)
    assert any(b"partNumber=2" in head for head in proxy.requests)
    assert "already exists" in failure("convert", photos, url)
    run("convert", photos, url, "--force", "--shards", 2)
    assert run("cat", "s3://data/large").stdout == run("cat", photos).stdout


def test_a_wrong_key_names_the_cause(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "the secret key is probably wrong (HTTP 403" in failure("cat", f"{FOLDER}/set.tar")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "wrong")
    assert "does not know the access key (HTTP 403" in failure("cat", f"{FOLDER}/set.tar")


def test_a_missing_object_names_the_cause():
    assert "other.tar: there is no such object" in failure("cat", f"{FOLDER}/other.tar")


def test_a_full_cache_disk_names_the_cause(tmp_path, monkeypatch):
    run("inspect", f"{FOLDER}/set.mindrecord")
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "full.so"]
    subprocess.run(compiler, input=FULL_DISK, text=True, check=True)
    monkeypatch.setenv("LD_PRELOAD", str(tmp_path / "full.so"))
    message = failure("cat", shuffled(tmp_path, f"{FOLDER}/set.mindrecord", on_error="skip"))
    assert "headrace.chunks is full: No space left on device" in message


def test_a_restart_of_the_server_leaves_the_batches_unchanged(sets, server, proxy, tmp_path, monkeypatch):
    expected = run("cat", shuffled(tmp_path, sets / "set.mindrecord")).stdout
    is_reading_rows, is_down = threading.Event(), threading.Event()

    def hold_until_down(number, head):
        if b"bytes=" in head and b"bytes=0-" not in head:
            is_reading_rows.set()
            is_down.wait()

    proxy.fault = hold_until_down
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "20")
    command = [BUILD / "headrace", "cat", shuffled(tmp_path, f"{FOLDER}/set.mindrecord")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reader:
        assert is_reading_rows.wait(60)
        server.stop()
        is_down.set()
        server.start()
        assert reader.stdout.read() == expected
    assert reader.returncode == 0
