"""A URL without its scheme, an AWS file, and a Content-Range header."""


def seeds():
    yield b"user:word@host.example:9000/bucket/key?X-Amz-Signature=0f#part"
    yield b"[a]\nb = c ; note\n[profile d]\r\nb=e\n"
    yield b"bytes 0-99/1234"
