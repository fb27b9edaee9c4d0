"""URLs from the command, against the mock. tests/s3 has the real server."""

import json
import resource
import signal
import ssl
import subprocess

import pytest
from command import BUILD, failure, pipeline, run
from stores.data import CROP, ROWS, mixed_faults, shuffled, write_sets
from stores.mock import MockStore
from stores.proxy import Proxy
from stores.settings import KEY_ID, SECRET, variables

RECORDS = "s3://data/sets/set.mindrecord"


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    return write_sets(tmp_path_factory.mktemp("stores"))


@pytest.fixture(scope="module")
def batches(sets):
    return run("cat", shuffled(sets.parent, sets / "set.mindrecord")).stdout


@pytest.fixture
def store(sets):
    with MockStore() as mock:
        mock.put_folder(sets, "sets/")
        yield mock
        mock.shutdown()


@pytest.fixture(autouse=True)
def proxy(store, tmp_path, monkeypatch):
    front = Proxy(store.server_port)
    for name, value in variables(front.url, tmp_path).items():
        monkeypatch.setenv(name, value)
    yield front
    front.close()


@pytest.mark.parametrize("name", ["set.mindrecord", "set.mindrecord?", "set.tar", "set-*.tfrecord"])
def test_each_byte_is_downloaded_once_and_then_comes_from_the_cache(name, sets, proxy, tmp_path):
    expected = run("cat", shuffled(tmp_path, sets / name)).stdout
    remote = shuffled(tmp_path, f"s3://data/sets/{name}")
    result = run("cat", remote)
    assert (result.stdout, result.stderr) == (expected, "")
    size = sum(file.stat().st_size for file in sets.glob(f"set*.{name.rstrip('?').split('.')[1]}*"))
    assert size / 2 < proxy.take_bytes() < size + 20000
    assert run("cat", remote).stdout == expected
    assert proxy.take_bytes() < 20000


def test_faults_leave_the_batches_unchanged(batches, proxy, tmp_path):
    proxy.fault = mixed_faults
    assert run("cat", shuffled(tmp_path, RECORDS)).stdout == batches
    assert set(proxy.faults) == {"drop", "short", "busy"}


def test_one_thread_has_many_requests_in_flight(proxy, tmp_path):
    proxy.delay = 0.1
    run("cat", shuffled(tmp_path, RECORDS), "--threads", 1)
    assert proxy.most_in_flight >= 6


def test_a_rank_does_not_download_whole_pages(sets, proxy, tmp_path):
    run("cat", pipeline(tmp_path / "p.json", RECORDS, {"op": "take", "count": 2}, CROP))
    assert proxy.take_bytes() < (sets / "set.mindrecord0").stat().st_size / 3


def test_ranks_on_one_host_share_their_downloads(sets, proxy, tmp_path):
    command = [BUILD / "headrace", "cat", shuffled(tmp_path, "s3://data/sets/set.tar"), "--shard"]
    ranks = [subprocess.Popen([*command, f"{rank}/3"], stdout=subprocess.DEVNULL) for rank in range(3)]
    assert [rank.wait() for rank in ranks] == [0, 0, 0]
    assert proxy.take_bytes() < 1.05 * sum(file.stat().st_size for file in sets.glob("set*.tar"))


def test_a_small_or_damaged_cache_gives_the_same_batches(batches, tmp_path, monkeypatch):
    remote, cache = shuffled(tmp_path, RECORDS), tmp_path / "cache/headrace/store/headrace.chunks"
    run("cat", remote)
    damaged = bytearray(cache.read_bytes())
    for position in range(100, len(damaged), 70001):
        damaged[position] ^= 1
    cache.write_bytes(damaged[:-1000000])
    assert run("cat", remote).stdout == batches
    monkeypatch.setenv("HEADRACE_STORE_CACHE_SIZE", "8M")
    assert run("cat", remote).stdout == batches
    assert cache.stat().st_size <= 8 << 20


def test_a_new_version_is_not_served_from_the_cache(store):
    for text in ("one", "two"):
        store.objects["a b+c=d/é.txt"] = text.encode()
        assert json.loads(run("cat", "s3://data/a b+c=d/é.txt").stdout) == {"text": text}


def test_a_change_during_the_run_ends_it_even_if_bad_rows_are_skipped(store, proxy, tmp_path):
    def replace(number, head):
        if b"set.mindrecord1 " in head and b"bytes=0-" not in head:
            store.objects["sets/set.mindrecord1"] = store.objects["sets/set.mindrecord1"][:-1] + b"?"

    proxy.fault = replace
    message = failure("cat", shuffled(tmp_path, RECORDS, on_error="skip"))
    assert "set.mindrecord1: the object changed while it was being read" in message


@pytest.mark.parametrize(
    ("url", "changes", "words"),
    [
        (RECORDS, {"AWS_SECRET_ACCESS_KEY": "wrong"}, "the secret key is probably wrong"),
        (RECORDS, {"AWS_ACCESS_KEY_ID": "wrong"}, "does not know the access key"),
        (RECORDS, {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "hold no keys"),
        ("s3://data/sets/other.tar", {}, "other.tar: there is no such object"),
        ("s3://data/sets/*.zip", {}, "nothing matches"),
        ("s3://other/set.tar", {}, "there is no such bucket"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(url, changes, words, proxy, monkeypatch):
    for name, value in changes.items():
        monkeypatch.setenv(name, value)
    message = failure("cat", url)
    assert words in message
    assert not any(secret in message for secret in (KEY_ID, SECRET, proxy.address))


def test_a_silent_server_times_out(proxy, monkeypatch):
    proxy.fault = lambda number, head: "stall"
    monkeypatch.setenv("HEADRACE_STORE_TIMEOUT", "1")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    assert "did not answer in time; gave up after 1 attempt" in failure("cat", RECORDS)


def test_a_run_that_ends_does_not_wait_for_its_downloads(proxy, tmp_path, monkeypatch):
    proxy.fault = lambda number, head: b"mindrecord1 " in head and b"bytes=0-" not in head and "stall"
    monkeypatch.setenv("HEADRACE_STORE_TIMEOUT", "10000")
    images = pipeline(tmp_path / "p.json", RECORDS, CROP)
    assert len(run("cat", images, "--limit", ROWS // 3).stdout.splitlines()) == ROWS // 3
    assert "stall" in proxy.faults


def test_a_cache_that_cannot_grow_says_so():
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    command = [BUILD / "headrace", "cat", "s3://data/sets/set.tar"]
    run("cat", RECORDS)
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert result.returncode == 1
    assert "headrace.chunks is full" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_gives_the_keys_and_the_token(proxy, tmp_path, encoding):
    keys = f"aws_access_key_id = {KEY_ID}\naws_secret_access_key={SECRET}\r\naws_session_token = t0ken"
    (tmp_path / "credentials").write_text(
        f"[default]\naws_access_key_id = no\n# note\n[work]\n{keys}", encoding
    )
    (tmp_path / "config").write_text("[profile work]\nregion = eu-west-1\n", encoding)
    run("inspect", RECORDS, env={"AWS_PROFILE": "work", "AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""})
    assert all(b"/eu-west-1/s3/" in head and b"t0ken" in head for head in proxy.requests)


def test_https_is_verified_and_the_secrets_of_a_url_are_sent_but_never_shown(store, batches, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    secure = Proxy(store.server_port, tls)
    url = f"https://me:hush@{secure.address}/web/sets/set.mindrecord0?Signature=hush"
    assert "certificate is not trusted" in failure("cat", url)
    trust = {"SSL_CERT_FILE": str(certificate)}
    result = run("cat", shuffled(tmp_path, url), "--save-state", tmp_path / "state", env=trust)
    assert result.stdout == batches
    assert all(b"?Signature=hush" in head and b"Authorization: Basic" in head for head in secure.requests)
    missing = run("cat", url.replace("set.", "none."), status=1, env=trust).stderr
    assert f"https://{secure.address}/web/sets/none.mindrecord0: there is no such object" in missing
    shown = [missing, (tmp_path / "state").read_text(), run("explain", url, env=trust).stdout]
    assert not any("hush" in text for text in shown)
    secure.close()


def test_a_source_that_cannot_read_urls_says_so(tmp_path):
    described = pipeline(tmp_path / "p.json", {"op": "image_folder", "path": "s3://data/sets"})
    assert "image_folder cannot read from a URL" in failure("cat", described)


def test_an_outage_does_not_select_rows(sets, store, proxy, tmp_path, monkeypatch):
    # With such pages the labels lie beyond the first chunk.
    run("convert", sets.parent / "photos", tmp_path / "set/set.mindrecord", "--page-size", 2 << 20)
    store.objects.clear()
    store.put_folder(tmp_path / "set", "sets/")
    described = pipeline(
        tmp_path / "p.json", {"op": "mindrecord", "path": RECORDS, "field": "label", "values": [1]}
    )
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    proxy.fault = lambda number, head: b"bytes=" in head and b"bytes=0-" not in head and "busy"
    assert "the server is failing (HTTP 503 SlowDown)" in failure("inspect", described)
    proxy.fault = lambda number, head: None
    assert json.loads(run("inspect", described, "--json").stdout)["rows"] == ROWS // 3


def test_verify_compares_the_remote_index_with_the_pages(store):
    run("verify", RECORDS)
    store.objects["sets/set.mindrecord0.db"] = store.objects["sets/set.mindrecord1.db"]
    assert "in the index, but" in run("verify", RECORDS, status=1).stderr


@pytest.mark.parametrize("name", ["set.mindrecord", "set.tar"])
def test_convert_stores_the_files_that_it_writes_locally(name, sets, store, proxy, tmp_path):
    photos, local = sets.parent / "photos", tmp_path / "local"
    local.mkdir()
    run("convert", photos, local / name)
    store.objects.clear()
    run("convert", photos, f"s3://data/{name}", "--shards", 2)
    assert "already exists" in failure("convert", photos, f"s3://data/{name}")
    run("convert", photos, f"s3://data/{name}", "--force")
    assert store.objects == {file.name: file.read_bytes() for file in local.iterdir()}
    assert any(b"partNumber=2" in head for head in proxy.requests)
    assert [file.name for file in (tmp_path / "cache/headrace/store").glob(".*")] == []


def test_an_upload_whose_last_answer_is_lost_succeeds(sets, store, proxy):
    proxy.fault = lambda number, head: b"POST /data/x.tar?uploadId" in head and not proxy.faults and "lose"
    run("convert", sets.parent / "photos", "s3://data/x.tar")
    assert (proxy.faults, "x.tar" in store.objects) == (["lose"], True)


def test_an_upload_that_fails_leaves_nothing(sets, store, proxy, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    proxy.fault = lambda number, head: b"partNumber=2" in head and "drop"
    assert "gave up after 2 attempts" in failure("convert", sets.parent / "photos", "s3://data/x.tar")
    assert ("x.tar" in store.objects, store.uploads) == (False, {})
