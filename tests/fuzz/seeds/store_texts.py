"""A URL without its scheme, an AWS file, a Content-Range header, and an error from S3."""


def seeds():
    yield b"user:word@host.example:9000/bucket/key?X-Amz-Signature=0f#part"
    yield b"[a]\nb = c ; note\n[profile d]\r\nb=e\n"
    yield b"bytes 0-99/1234"
    yield b"<Error><Code>SlowDown</Code><Message>a &amp; b</Message></Error>"
