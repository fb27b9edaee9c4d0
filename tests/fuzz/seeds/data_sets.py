"""A few samples in each container of sound, and a tiny data set of each kind."""

import gzip
import io
import struct

import numpy as np
from fuzzing import joined
from sounds import chunk, wav

SAMPLES = np.arange(8, dtype=np.int16)
WAV, PCM = wav(SAMPLES), SAMPLES.tobytes()
FORMAT = WAV[20:36]


def wave64_chunk(name, body):
    return name + bytes.fromhex("f3acd3118cd100c04f8edb8a") + struct.pack("<Q", 24 + len(body)) + body


def ogg_page(flags, body):
    page = b"OggS\0" + bytes([flags]) + bytes(20) + bytes([1, len(body)]) + body
    checksum = 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = (checksum << 1) ^ (0x104C11DB7 if checksum >> 31 else 0)
    return page[:22] + struct.pack("<I", checksum) + page[26:]


def sounds():
    yield WAV
    yield wav(np.zeros((2, 3), np.float32), before=chunk(b"LIST", b"odd"))
    yield wav(SAMPLES, before=b"LIST\x18\0\0\0INFO" + chunk(b"INAM", b"name"))  # overstated
    sizes = chunk(b"ds64", struct.pack("<QQQI", 88, len(PCM), len(SAMPLES), 0))
    yield b"RF64\xff\xff\xff\xffWAVE" + sizes + chunk(b"fmt ", FORMAT) + b"data\xff\xff\xff\xff" + PCM
    body = wave64_chunk(b"wave", b"")[:16] + wave64_chunk(b"fmt ", FORMAT) + wave64_chunk(b"data", PCM)
    yield b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000") + struct.pack("<Q", 24 + len(body)) + body
    common = chunk(b"COMM", struct.pack(">HIHHQ", 1, len(SAMPLES), 16, 0x400B, 0xFA << 56), ">")
    yield chunk(b"FORM", b"AIFF" + common + chunk(b"SSND", bytes(8) + PCM, ">"), ">")
    described = b"desc" + struct.pack(">Qd4s5I", 32, 8000, b"lpcm", 0, 2, 1, 1, 16)
    yield b"caff\0\1\0\0" + described + b"data" + struct.pack(">QI", 4 + len(PCM), 0) + PCM
    yield b".snd" + struct.pack(">5I", 24, len(PCM), 3, 8000, 1) + PCM
    fields = "sample_count -i 8\nchannel_count -i 1\nsample_n_bytes -i 2\nsample_rate -i 8000\n"
    yield f"NIST_1A\n   1024\n{fields}sample_byte_format -s2 01\nend_head\n".encode().ljust(1024) + PCM
    yield ogg_page(2, b"ab") + ogg_page(4, b"")
    yield b"\xff\xfb\x14\xc0".ljust(96, b"\0") * 4
    yield b"\xff\xfb\x06\xc0".ljust(41, b"\0") + b"\xff\xfb\x04\xc0".ljust(40, b"\0") * 3  # a free bit rate
    yield b"ID3\3\0\0\0\0\0\2\0\0" + (b"\xff\xfb\x10\xc4" + bytes(100)) * 4


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def seeds():
    yield from (b"\0" + sound for sound in sounds())
    yield b"\1" + joined(b'a|"Mr. B"|mister b\r\n||\nb.wav|two\n', WAV)
    yield b"\1" + joined("a|é\n".encode("utf-16"), WAV)
    yield b"\2" + joined(b"b_nohash_1", b"./no\\a_nohash_0.wav\n", b"yes/absent.wav\n", WAV)
    images, labels = struct.pack(">4I", 0x803, 2, 2, 2) + bytes(8), struct.pack(">2I", 0x801, 2) + b"\1\2"
    yield b"\3" + joined(images, labels)
    yield b"\3" + joined(gzip.compress(images, mtime=0), labels)
    yield b"\4" + joined(b"a \r\n" * 10, b"\1")
    yield b"\4" + joined(b"a\n" * 100, b"\1\2")
    for array in SAMPLES.reshape(2, 4), SAMPLES.astype(">f4").reshape(2, 2, 2).T, SAMPLES > 2:
        yield b"\5" + npy(array)
    yield b"\6" + bytes([2, 3, 1, 4, 0]) + bytes(15)
    yield b"\7" + gzip.compress(images, mtime=0)
