"""Tables with each kind of cell, separator, encoding and line ending, for each source of the target."""

import gzip
import zlib

from fuzzing import joined

COMMAS = b'a,b,c\n1,1.wav,"x, ""y""\nz"\n0,,2.5\n'
SEMICOLONS = b"\xef\xbb\xbf# title\r\n\r\na;b;c\r\n1,5;true;1.234\r\n-2e3;false;caf\xe9\r\n7;NA;007\r\n"
TABS = b'a\tb\r"1,234"\t"x\r2\ty"\r'
OBJECTS = (
    b'{"a": "x", "b": "1.wav", "c": [[1, 2.5], [NaN, -Infinity]], "d": {"e": true, "f": [{}]}}\n\n'
    b'{"a": "\\u00e9\\ud83d\\ude00\\n", "c": [], "d": null, "g": 12345678901234567890}\n'
)
TEXT = "one\n\n \ntwo \U0001f600\r\n"


def seeds():
    files = {
        0: [COMMAS, SEMICOLONS, TABS, joined(COMMAS, COMMAS), COMMAS.decode().encode("utf-16")],
        1: [OBJECTS, joined(OBJECTS, b'{"c": 1}'), zlib.compress(OBJECTS)],
        2: [TEXT.encode(), gzip.compress(TEXT.encode(), mtime=0) * 2 + bytes(3)],
        3: [TABS],
        4: [COMMAS, b"a,b\nx,1.wav\ny,z\\1.wav\n", gzip.compress(COMMAS, mtime=0)],
        5: [b"title\n1,true,0.5\n-128,0,inf\n"],
        6: ['a b\n1 "2\n'.encode("utf-16be")],
        7: [OBJECTS, b'{"a": {"b": 1}, "c": [1, 65535]}'],
        8: [OBJECTS],
        9: [TEXT.encode("utf-16le")],
    }
    for source, contents in files.items():
        for content in contents:
            for limits in 0, 3:
                yield bytes([limits, source]) + content
    yield b"\0\2\x28\xb5\x2f\xfd\x00\x38\x10\0\0a\n\x1b\0\0b"  # zstd: a raw block and a repeated byte
