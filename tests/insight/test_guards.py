"""Who is answered, what is served, and the command's own failures."""

import base64
import os
import socket
import zlib
from pathlib import Path

import pytest
from command import failure, run
from dashboard import Dashboard, names_in
from event_files import NAME, scalars, write


@pytest.fixture
def folder(tmp_path):
    """A run, beside a folder whose name starts the same."""
    write(tmp_path / "runs/a", scalars("loss", [1]))
    write(tmp_path / "runs-private", scalars("secret", [2]))
    (tmp_path / "runs-private/run.json").write_text("secret")
    (tmp_path / "runs-private/1.png").write_text("secret")
    return tmp_path / "runs"


def listening_addresses(port):
    lines = [line.split() for name in ("tcp", "tcp6") for line in table_of(name)]
    return [
        local.split(":")[0]
        for _, local, _, state, *_ in lines
        if state == "0A" and local.endswith(f":{port:04X}")
    ]


def table_of(protocol):
    path = Path("/proc/net", protocol)
    return path.read_text().splitlines()[1:] if path.exists() else []


def test_it_listens_on_the_loopback_address_unless_told_otherwise(folder):
    with Dashboard(folder) as served:
        assert served.address.hostname == "127.0.0.1"
        assert listening_addresses(served.address.port) == ["0100007F"]
    with Dashboard(folder, "--host", "127.0.0.2") as served:
        assert listening_addresses(served.address.port) == ["0200007F"]
        assert served.request("/").status == 200


def test_the_host_header_must_name_this_machine(folder):
    allowed = ["localhost", "LOCALHOST:9", "127.0.0.1:8000", "[::1]:80", "proxy.test", "proxy.test:443"]
    refused = ["", "other.test", "localhost.other.test", "127.0.0.1.other.test", "localhost:1@other.test"]
    refused += ["192.0.2.1", "[::1", "[::1]x", "x" * 300]
    with Dashboard(folder, "--allow-host", "proxy.test") as served:
        for target in "/", "/api/runs":
            assert [
                host for host in allowed + refused if served.request(target, host=host).status == 200
            ] == allowed
        assert served.request("/", host="other.test").status == 403


def test_the_page_may_reach_only_its_server_and_no_other_site_may_read_it(folder):
    with Dashboard(folder) as served:
        page, data = served.request("/"), served.request("/api/runs")
        assert served.request("/", "HEAD").body == b""
        assert {
            served.request("/api/runs", method).status for method in ("POST", "PUT", "DELETE", "OPTIONS")
        } == {405}
        assert served.ask("curve", run="a", name="loss", most="-1").status == 400
    policy = page.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "connect-src 'self'" in policy and "unsafe" not in policy
    assert b"Chart.js Contributors" in page.body and b"Permission is hereby granted" in page.body
    assert data.getheader("Access-Control-Allow-Origin") is None
    assert data.getheader("X-Content-Type-Options") == "nosniff"


def test_no_path_leads_to_a_file(folder):
    (folder / "a/checkpoint.safetensors").write_text("secret")
    (folder / "a/run.json").write_text("{}")
    (folder / "a/samples").mkdir()
    private = folder.parent / "runs-private"
    with Dashboard(folder) as served:
        served.catch_up()
        assert served.ask("document", run="a", name="run.json").body == b"{}"
        for target in (
            "/../runs-private/run.json",
            "/%2e%2e/runs-private/run.json",
            "/a/run.json",
            "/api/../a",
        ):
            assert served.request(target).status == 404
        for name in "../runs-private", "a/../../runs-private", private, "a\0":
            assert served.ask("document", run=name, name="run.json").status == 404
        names = ["../../runs-private/run.json", private / "run.json", "samples/../../../runs-private/1.png"]
        for name in *names, "checkpoint.safetensors", NAME, "run.json\0", "x" * 20_000:
            assert served.ask("document", run="a", name=name).status == 404


def test_links_are_followed_only_within_the_folder(folder):
    private = folder.parent / "runs-private"
    (folder / "linked").symlink_to(private)
    (folder / "loop").symlink_to(".")
    (folder / "a/run.json").symlink_to(private / "run.json")
    (folder / "a/samples").symlink_to("../../runs-private")
    (folder / "a" / f"{NAME}.out").symlink_to(private / NAME)
    os.mkfifo(folder / "a" / f"{NAME}.pipe")
    (folder / "b").mkdir()
    (folder / "b" / NAME).symlink_to(folder / "a" / NAME)
    with Dashboard(folder) as served:
        answer = served.catch_up()
        assert names_in(answer) == ["a", "b"]
        assert "linked is left out: it is a link that leads out of the folder." in answer["notes"]
        assert served.values("loss", "b") == [(1, 1)]
        assert served.ask("curve", run="a", name="secret").status == 404
        assert served.ask("document", run="a", name="run.json").status == 404
        assert served.ask("document", run="a", name="samples/1.png").status == 404


def test_a_run_that_is_swapped_for_a_link_is_no_longer_read(folder):
    with Dashboard(folder) as served:
        served.catch_up()
        (folder / "a").rename(folder.parent / "moved")
        (folder / "a").symlink_to(folder.parent / "runs-private")
        assert served.ask("document", run="a", name="run.json").status == 404
        assert served.ask("curve", run="a", name="loss", to=1).body.startswith(
            b"the event files have changed"
        )


def test_wrong_usage_and_a_port_that_is_taken(folder):
    assert "cannot open the folder" in failure("insight", folder / "absent")
    assert "Not a directory" in failure("insight", folder / "a" / NAME)
    assert "at most 65535" in failure("insight", folder, "--port", 65536, status=2)
    assert "an address in numbers" in failure("insight", folder, "--host", "a,b", status=2)
    assert "takes no --port" in failure("insight", folder, "--export", "x", "--port", 1, status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = failure("insight", folder, "--port", taken.getsockname()[1])
    assert "Address already in use" in message and "--port 0" in message


def test_a_report_holds_the_answers_and_nothing_from_outside(folder):
    (folder / "a/run.json").symlink_to(folder.parent / "runs-private/run.json")
    (folder / "a/samples.json").write_text('{"batches": [{"sheet": "../../runs-private/1.png"}, {}]}')
    report = folder.parent / "report.html"
    assert "a/run.json is left out" in run("insight", folder, "--export", report).stderr
    lines = [line.split() for line in report.read_text().split('id="answers">\n')[1].splitlines()[:-1]]
    answers = {
        base64.b64decode(key + "=="): zlib.decompress(base64.b64decode(body + "==")) for key, _, body in lines
    }
    assert b'"points":[[0,1,1700000001.000,1]]' in answers[b"curve\0a\0loss\0\0"]
    assert not any(b"secret" in body for body in answers.values())


def test_a_report_replaces_only_a_report(folder):
    report = folder.parent / "report.html"
    report.write_text("mine")
    assert "--force" in failure("insight", folder, "--export", report)
    assert report.read_text() == "mine"
    run("insight", folder, "--export", report, "--force")
    run("insight", folder, "--export", report)
    (folder / "empty").mkdir()
    assert "holds no runs" in failure("insight", folder / "empty", "--export", report)
    assert sorted(path.name for path in folder.parent.iterdir()) == ["report.html", "runs", "runs-private"]
