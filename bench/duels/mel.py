"""The features that speech models are fed, from WAV files as long as sentences."""

import wave
from pathlib import Path
from typing import Any

import numpy as np

from bench.duel import Duel, Rival

CLIPS = 400
SECONDS = 10
RATE = 16_000
BATCH = 16
MEL = {"sample_rate": RATE, "n_fft": 400, "hop_length": 160, "n_mels": 80}


def write_data(_: Path, folder: Path) -> None:
    rng = np.random.default_rng(0)
    time = np.arange(SECONDS * RATE) / RATE
    for index in range(CLIPS):
        sound = 0.3 * np.sin(2 * np.pi * rng.uniform(100, 400) * time * (1 + time / SECONDS))
        sound += rng.uniform(-0.1, 0.1, time.size)
        path = folder / f"class{index % 2}" / f"{index}.wav"
        path.parent.mkdir(exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((sound * 32767).astype("<i2").tobytes())


def pipeline(folder: Path) -> dict[str, Any]:
    steps = [{"op": "decode_audio"}, {"op": "mel_spectrogram", **MEL}]
    return {
        "source": {"op": "audio_folder", "path": str(folder)},
        "stages": [
            {"op": "shuffle"},
            {"op": "map", "column": "audio", "transforms": steps},
            {"op": "batch", "size": BATCH},
        ],
    }


DUEL = Duel(
    name="mel",
    title="Shuffle, decode 10 s of 16 kHz WAV, 80 mels of 400-sample frames every 160, batch 16.",
    pipeline=pipeline,
    rival=Rival(
        "torchaudio", "torchaudio_mel", "torch", note="decodes with libsndfile too, through soundfile"
    ),
    ratio=1.5,
    write_data=write_data,
)
