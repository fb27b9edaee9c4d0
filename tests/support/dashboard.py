"""A running `headrace insight`, and asking it for things."""

import http.client
import json
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from command import BUILD


class Dashboard:
    def __init__(self, folder, *flags):
        command = [BUILD / "headrace", "insight", folder, "--port", "0", *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        self.address = urlsplit(self.url)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        _, messages = self.process.communicate(timeout=60)
        assert self.process.returncode == 0, messages

    def request(self, target, method="GET", host=None):
        """The response, with its `body`. The target is sent as it is."""
        connection = http.client.HTTPConnection(self.address.hostname, self.address.port, timeout=60)
        connection.request(method, target, headers={} if host is None else {"Host": host})
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, route, **question):
        return self.request(f"/api/{route}?{urlencode(question)}")

    def json(self, route, **question):
        response = self.ask(route, **question)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def catch_up(self, until=lambda answer: True):
        """The list of runs, once everything has been read."""
        deadline = time.monotonic() + 60
        while True:
            answer = self.json("runs")
            if not answer["is_searching"] and not answer["unread_bytes"] and until(answer):
                return answer
            assert time.monotonic() < deadline, answer

    def values(self, tag, run=".", **question):
        """(step, value) for each point of a curve."""
        return [(point[1], point[3]) for point in self.json("curve", run=run, name=tag, **question)["points"]]

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def names_in(runs):
    return sorted(run["name"] for run in runs["runs"])
