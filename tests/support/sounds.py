"""Small generated sound files, and running transforms on waveforms."""

import json
import struct
import tempfile
from pathlib import Path

import numpy as np
from command import lines, pipeline, transforms


def chunk(name, body, order="<"):
    return name + struct.pack(order + "I", len(body)) + body + b"\0" * (len(body) % 2)


def wav(samples, rate=16000, before=b"", after=b""):
    """`samples` is int16 or float32, [channels, time] or [time]. Other chunks may surround them."""
    samples = np.atleast_2d(samples)
    width, channels = samples.itemsize, len(samples)
    kind = 3 if samples.dtype.kind == "f" else 1
    form = struct.pack("<HHIIHH", kind, channels, rate, rate * width * channels, width * channels, 8 * width)
    return chunk(
        b"RIFF", b"WAVE" + chunk(b"fmt ", form) + before + chunk(b"data", samples.T.tobytes()) + after
    )


def signal(length, channels=1, seed=0):
    """A rising tone in some noise."""
    rng = np.random.default_rng([seed, length])
    time = np.arange(length)
    tone = np.sin(time * rng.uniform(0.05, 0.3, (channels, 1)) * (1 + time / length))
    return (0.5 * tone + rng.uniform(-0.2, 0.2, (channels, length))).astype(np.float32)


def clip_folder(folder, clips):
    """Each clip is a file's bytes or a waveform."""
    folder.mkdir(exist_ok=True)
    for index, clip in enumerate(clips):
        (folder / f"{index:04}.wav").write_bytes(clip if isinstance(clip, bytes) else wav(clip))
    return folder


def on_audio(*ops, decode="decode_audio"):
    return transforms(decode, *ops, column="audio")


def processed(clips, *ops, decode="decode_audio", epochs=1, env=None):
    """The array that each clip becomes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = pipeline(
            folder / "p.json", clip_folder(folder / "clips", clips), on_audio(*ops, decode=decode)
        )
        printed = lines("cat", file, "--npy", folder, "--epochs", epochs, env=env)
        return [np.load(folder / f"{line}.audio.npy") for line in range(len(printed))]


def good_clips(folder, clips):
    """The positions of those that are not bad rows."""
    source = clip_folder(folder / "clips", clips)
    file = pipeline(folder / "p.json", source, on_audio(), on_error="skip", max_bad_share=1)
    return [int(row["file_name"][:4]) for row in lines("cat", file)]


def assert_close(got, want, tolerance):
    """Within a share of the largest value."""
    assert got.shape == want.shape
    assert np.abs(got - want).max() <= tolerance * np.abs(want).max()


def name_of(options):
    return json.dumps(options, separators=",:").replace('"', "")
