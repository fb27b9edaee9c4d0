"""A store's texts, a listing of two pages, and a cache's file."""

import struct

from fuzzing import joined


def page(*elements):
    return b"<ListBucketResult>" + b"".join(elements) + b"</ListBucketResult>"


def seeds():
    yield b"\0user:word@host.example:9000/bucket/key?X-Amz-Signature=0f#part"
    yield b"\0[a]\nb = c ; note\n[profile d]\r\nb=e\n"
    yield b"\0bytes 0-99/1234"
    yield b"\0<Error><Code>SlowDown</Code><Message>a &amp; b</Message></Error>"
    file = b'<Contents><Key>p/a</Key><Size>5</Size><ETag>"0f"</ETag></Contents>'
    folder = b"<CommonPrefixes><Prefix>p/d/</Prefix></CommonPrefixes>"
    more = b"<IsTruncated>true</IsTruncated><NextContinuationToken>t/1</NextContinuationToken>"
    yield b"\1" + joined(page(file, more), page(folder, file))
    yield b"\2" + struct.pack("<6Q", 4, 9, 2, 8, 1, 3)
