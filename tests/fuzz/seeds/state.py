"""Changes to the state of each of the target's pipelines, and cached values of each form."""

import struct

from fuzzing import joined

PIPELINES, CACHED = 8, b"\x80"
UINT8, FLOAT32, STRING = 2, 11, 13


def cached(dtype, shape, elements, packing=0):
    return CACHED + struct.pack(f"<IBBBx8x{len(shape)}q", 0, packing, dtype, len(shape), *shape) + elements


def zstd_run(count):
    """A frame of up to 255 zeros."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([count]) + struct.pack("<I", count << 3 | 3)


def seeds():
    for which in range(PIPELINES):
        yield bytes([which]) + joined(b"{}", b"")
        yield bytes([which]) + joined(b"{}", bytes([5, 1, 0]))
    yield b'\0{"epoch": 0, "taken": 1, "version": 1, "format": "headrace state"}'
    yield b'\1{"taken": 3, "buffers": {"taken": 2, "numbers": "0 1 0"}}'
    yield b'\0{"pipeline": {"seed": 0, "stages": [], "inputs": [], "data": {"rows": 4, "samples": ["0"]}}}'
    yield cached(FLOAT32, [2, 1], bytes(8))
    yield cached(STRING, [2], struct.pack("<QQ", 1, 2) + b"abc")
    yield cached(UINT8, [200], zstd_run(200), packing=1)
    yield cached(STRING, [3], zstd_run(24), packing=1)
