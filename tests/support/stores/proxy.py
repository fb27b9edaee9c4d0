"""Passes HTTP on to a server on loopback, with delays, faults and TLS, and counts it."""

import contextlib
import os
import re
import socket
import ssl
import threading
import time

BUSY = b"HTTP/1.1 503 Slow Down\r\nContent-Length: 36\r\n\r\n<Error><Code>SlowDown</Code></Error>"


def read_head(source):
    """Leaves the body in the socket. TLS cannot peek, but only requests come that way."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        size = 1
        if not isinstance(source, ssl.SSLSocket):
            seen = head + source.recv(4096, socket.MSG_PEEK)
            size = max(len(b"".join(seen.partition(b"\r\n\r\n")[:2])) - len(head), 1)
        piece = source.recv(size)
        if not piece:
            raise ConnectionError
        head += piece
    return head


def length_of(head):
    found = re.search(rb"(?im)^content-length: *(\d+)", head)
    return int(found[1]) if found else 0


def pass_on(source, target, size, pipe):
    """Without TLS the bytes never leave the kernel."""
    is_plain = not isinstance(source, ssl.SSLSocket) and not isinstance(target, ssl.SSLSocket)
    while size:
        if is_plain:
            left = got = os.splice(source.fileno(), pipe[1], min(size, 1 << 20))
            while left:
                left -= os.splice(pipe[0], target.fileno(), left)
        else:
            data = source.recv(min(size, 1 << 16))
            target.sendall(data)
            got = len(data)
        if not got:
            raise ConnectionError
        size -= got


def pass_chunks(source, target, pipe):
    size = None
    while size != 0:
        line = b""
        while not line.endswith(b"\n"):
            piece = source.recv(1)
            if not piece:
                raise ConnectionError
            line += piece
        size = int(line, 16)
        target.sendall(line)
        pass_on(source, target, size + 2, pipe)


class Proxy:
    """`fault(number, request_head)` gives None, "drop", "busy", "stall", "short" or "lose" (the answer)."""

    def __init__(self, server_port, tls=None):
        self.server_port, self.tls = server_port, tls
        self.delay, self.fault = 0, lambda number, head: None
        self.requests, self.faults, self.sizes = [], [], []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def take_bytes(self):
        """Those of the bodies that were sent since the last call."""
        with self.lock:
            sizes, self.sizes = self.sizes, []
        return sum(sizes)

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=(self.listener.accept()[0],), daemon=True).start()

    def serve(self, client):
        pipe = os.pipe()
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            for end in pipe:
                stack.callback(os.close, end)
            stack.enter_context(client)
            server = stack.enter_context(socket.create_connection(("127.0.0.1", self.server_port)))
            for side in (client, server):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                client = stack.enter_context(self.tls.wrap_socket(client, server_side=True))
            while self.exchange(client, server, pipe):
                pass

    def admit(self, head):
        with self.lock:
            fault = self.fault(len(self.requests), head)
            self.requests.append(head)
            self.faults += [fault] if fault else []
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        time.sleep(self.delay)
        with self.lock:
            self.in_flight -= 1
        return fault

    def exchange(self, client, server, pipe):
        head = read_head(client)
        fault = self.admit(head)
        if fault == "busy":
            client.sendall(BUSY)
        while fault in ("busy", "stall") and client.recv(1 << 16) and (fault == "stall" or length_of(head)):
            pass
        if fault in ("drop", "busy", "stall"):
            return False
        server.sendall(head)
        if b"100-continue" in head:
            client.sendall(read_head(server))
        pass_on(client, server, length_of(head), pipe)
        answer = read_head(server)
        if fault == "lose":
            return False
        size = length_of(answer)
        with self.lock:
            self.sizes.append(size)
        client.sendall(answer)
        if b"transfer-encoding: chunked" in answer.lower():
            pass_chunks(server, client, pipe)
        pass_on(server, client, size // 2 if fault == "short" else size, pipe)
        return fault != "short"
