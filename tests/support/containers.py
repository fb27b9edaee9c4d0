"""TFRecord, tar and LMDB files, made without Headrace."""

import ctypes
import io
import struct
import tarfile
from functools import cache

from command import lines, pipeline, run


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    """An integer is a varint, a float has 32 bits, and bytes are preceded by their length."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def feature(values, packed):
    values = values if isinstance(values, list) else [values]
    if not values:
        return b""
    kind = {bytes: 1, float: 2, int: 3}[type(values[0])]
    if kind == 1 or not packed:
        return field(kind, b"".join(field(1, value) for value in values))
    return field(kind, field(1, b"".join(field(1, value)[1:] for value in values)))


def example(features, packed=True):
    entries = [field(1, name.encode()) + field(2, feature(value, packed)) for name, value in features.items()]
    return field(1, b"".join(field(1, entry) for entry in entries))


@cache
def crc32c_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ crc32c_of_byte((crc ^ byte) & 255)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def framed(record):
    """`record` is bytes, or the features of an Example."""
    data = record if isinstance(record, bytes) else example(record)
    length = struct.pack("<Q", len(data))
    return length + masked_crc(length) + data + masked_crc(data)


def tfrecord(path, records):
    path.write_bytes(b"".join(map(framed, records)))
    return path


def tar(path, members, format=tarfile.USTAR_FORMAT):
    """Each member is a name and its bytes, or a TarInfo."""
    with tarfile.open(path, "w", format=format) as archive:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                archive.addfile(member)
                continue
            info = tarfile.TarInfo(member[0])
            info.size = len(member[1])
            archive.addfile(info, io.BytesIO(member[1]))
    return path


class LmdbValue(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("data", ctypes.c_char_p))


def lmdb(folder, *commits, database=None):
    """Writes each dict of keys and values in a transaction of its own, through liblmdb."""
    library = ctypes.CDLL("liblmdb.so.0")
    no_sync, create = 0x10000, 0x40000
    env, transaction, table = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint()
    folder.mkdir()
    assert library.mdb_env_create(ctypes.byref(env)) == 0
    assert library.mdb_env_set_mapsize(env, ctypes.c_size_t(1 << 26)) == 0
    assert library.mdb_env_set_maxdbs(env, 2) == 0
    assert library.mdb_env_open(env, bytes(folder), no_sync, 0o666) == 0
    for entries in commits:
        assert library.mdb_txn_begin(env, None, 0, ctypes.byref(transaction)) == 0
        assert library.mdb_dbi_open(transaction, database, create, ctypes.byref(table)) == 0
        for pair in entries.items():
            key, value = (ctypes.byref(LmdbValue(len(part), part)) for part in pair)
            assert library.mdb_put(transaction, table, key, value, 0) == 0
        assert library.mdb_txn_commit(transaction) == 0
    library.mdb_env_close(env)
    (folder / "lock.mdb").unlink()
    return folder


def rows_of(folder, path, *stages, **options):
    """What `cat` gives of a source with options."""
    return lines("cat", pipeline(folder / "p.json", {"path": str(path), **options}, *stages))


def skipping(folder, path, **options):
    """The lines that `cat` prints when it skips bad rows, and its warnings."""
    source = {"path": str(path), **options}
    result = run("cat", pipeline(folder / "p.json", source, on_error="skip", max_bad_share=1))
    return result.stdout.splitlines(), result.stderr
