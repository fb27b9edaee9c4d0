"""SeaweedFS with the bucket "data", wholly on 127.0.0.1."""

import contextlib
import json
import os
import socket
import subprocess
import time

from stores.settings import KEY_ID, SECRET, inherited

PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Seaweed:
    def __init__(self, weed, folder, prefix=()):
        """`prefix` goes before the command, as taskset does."""
        self.folder, self.process = folder, None
        ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
        self.port = ports["s3.port"]
        credentials = [{"accessKey": KEY_ID, "secretKey": SECRET}]
        user = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        options = {
            **ports,
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.raftHashicorp": "true",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 32,
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        self.command = [
            *prefix,
            weed,
            "server",
            "-s3",
            *(f"-{name}={value}" for name, value in options.items()),
        ]

    def put(self, path):
        """With the curl command, which is not our own client."""
        signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{KEY_ID}:{SECRET}"]
        request = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X", "PUT", "-w", "%{http_code}"]
        command = ["curl", "-q", "-s", "--noproxy", "*", "-m", "20", "-o", os.devnull, *signing, *request]
        return subprocess.run([*command, f"http://127.0.0.1:{self.port}/{path}"], capture_output=True).stdout

    def start(self):
        environment = {**os.environ, **inherited(), "HOME": str(self.folder)}
        with open(self.folder / "weed.log", "ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=environment, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 120
        while self.put("data") not in (b"200", b"409"):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(
                    "SeaweedFS did not start:\n" + (self.folder / "weed.log").read_text()[-2000:]
                )
            time.sleep(0.1)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *failure):
        self.stop()
