"""Spectra against NumPy and hand arithmetic. tests/conformance/torch compares them with torchaudio."""

import numpy as np
import pytest
from command import ROOT, failure, lines, pipeline
from sounds import assert_close, clip_folder, name_of, on_audio, processed, signal, wav

WINDOWS = {
    "hann": np.hanning,
    "hamming": np.hamming,
    "bartlett": np.bartlett,
    "blackman": np.blackman,
    "kaiser": lambda length: np.kaiser(length, 12),
}


def spectrum(clip, n_fft=400, window="hann", pad=0, pad_mode="reflect", center=True, **options):
    length = options.get("win_length", n_fft)
    weights = np.zeros(n_fft)
    weights[(n_fft - length) // 2 :][:length] = WINDOWS[window](length + 1)[:-1]
    if options.get("normalized"):
        weights /= np.linalg.norm(weights)
    padded = np.pad(np.pad(clip, [(0, 0), (pad, pad)]), [(0, 0), (center * (n_fft // 2),) * 2], pad_mode)
    frames = np.lib.stride_tricks.sliding_window_view(padded, n_fft, axis=1)
    frames = frames[:, :: options.get("hop_length", length // 2)] * weights
    bins = (np.fft.rfft if options.get("onesided", True) else np.fft.fft)(frames).transpose(0, 2, 1)
    if options.get("complex"):
        return np.stack([bins.real, bins.imag], axis=-1)
    return np.abs(bins) ** options.get("power", 2)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_fft": 512, "win_length": 401, "hop_length": 160, "window": "hamming", "power": 1},
        {"n_fft": 441, "window": "blackman", "pad_mode": "symmetric", "onesided": False, "complex": True},
        {"n_fft": 2 * 11 * 13, "window": "kaiser", "pad_mode": "edge", "onesided": False, "power": 0.6},
        {"n_fft": 101, "window": "bartlett", "center": False, "normalized": True},
        {"n_fft": 1024, "pad": 30, "complex": True},
        {"n_fft": 64, "hop_length": 100, "pad_mode": "constant"},
    ],
    ids=name_of,
)
def test_spectrogram_is_the_fourier_transform_of_each_frame(options):
    clips = [signal(3200, channels=2), signal(1501), signal(120)]
    for clip, got in zip(clips, processed(clips, {"op": "spectrogram", **options}), strict=True):
        assert_close(got, spectrum(clip, **options), 2e-6)


def htk_filters(count, bins, top):
    corners = 700 * (10 ** (np.linspace(0, np.log10(1 + top / 700), count + 2)) - 1)
    hertz = np.linspace(0, top, bins)
    return np.array([np.interp(hertz, corners[i : i + 3], [0, 1, 0]) for i in range(count)])


CLIP = signal(4100, channels=2)
MELS = htk_filters(128, 201, 8000) @ spectrum(CLIP)


def test_mels_are_triangles_fused_or_not():
    fused, apart = processed([CLIP], "mel_spectrogram")[0], processed([CLIP], "spectrogram", "mel_scale")[0]
    assert_close(fused, MELS, 2e-6)
    np.testing.assert_array_equal(fused, apart)


def test_slaney_filters_are_even_below_one_kilohertz_and_have_an_area_of_one():
    options = {"sample_rate": 800, "n_fft": 8, "n_mels": 1, "mel_scale": "slaney", "norm": "slaney"}
    want = np.array([[0, 0.5, 1, 0.5, 0]]) / 200 @ spectrum(CLIP, n_fft=8)
    assert_close(processed([CLIP], {"op": "mel_spectrogram", **options})[0], want, 2e-6)


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ({}, [[20, 0, -100], [-30, -100, -90]]),
        ({"top_db": 60}, [[20, 0, -40], [-30, -40, -40]]),
        ({"stype": "magnitude", "ref_value": 10, "amin": 1e-4}, [[20, -20, -100], [-80, -100, -100]]),
    ],
)
def test_decibels(options, want):
    values = np.float32([[100, 1, 0], [1e-3, -1, 1e-9]])
    np.testing.assert_allclose(processed([values], {"op": "amplitude_to_db", **options})[0], want, atol=1e-4)


def test_mfcc_is_the_cosine_transform_of_the_levels():
    cosines = np.cos(np.pi / 128 * np.outer(range(13), np.arange(128) + 0.5))
    got = processed([CLIP], {"op": "mfcc", "n_mfcc": 13, "log_mels": True, "norm": "none"})[0]
    assert_close(got, 2 * cosines @ np.log(MELS + 1e-6), 2e-5)
    orthonormal = cosines / np.linalg.norm(cosines, axis=1, keepdims=True)
    decibels = 10 * np.log10(np.maximum(MELS, MELS.max() * 1e-8))
    assert_close(processed([CLIP], {"op": "mfcc", "n_mfcc": 13})[0], orthonormal @ decibels, 2e-5)


def test_every_instruction_set_gives_the_same_bits():
    ops = [{"op": "resample", "orig_freq": 22050}, {"op": "mfcc", "melkwargs": {"n_fft": 420}}]
    np.testing.assert_array_equal(
        processed([CLIP], *ops), processed([CLIP], *ops, env={"HEADRACE_ISA": "scalar"})
    )


def test_a_stretched_tone_is_the_same_tone_for_longer():
    tone = np.sin(np.arange(4000) * 2 * np.pi * 0.103, dtype=float).astype(np.float32)[None]
    options = {"n_fft": 100, "hop_length": 25, "center": False, "complex": True}
    ops = {"op": "spectrogram", **options}, {"op": "time_stretch", "fixed_rate": 0.8}
    got = processed([tone[:, :2100]], *ops)[0]
    assert got.shape == (1, 51, 102, 2)  # from 81 frames
    assert_close(got[:, 9:13, :100], spectrum(tone, **options)[:, 9:13, :100], 2e-3)


def test_fixed_lengths_give_fixed_shapes_and_batch(tmp_path):
    stage = on_audio({"op": "pad_end", "pad_shape": [1, 8000]}, {"op": "resample", "orig_freq": 8000}, "mfcc")
    folder = clip_folder(tmp_path / "clips", [signal(900), signal(9000)])
    file = pipeline(tmp_path / "p.json", folder, stage)
    assert lines("inspect", file, "--json")[0]["columns"][0]["shape"] == [1, 40, 81]
    rows = []
    for stages in [stage], [stage, {"op": "batch", "size": 2}]:
        printed = lines("cat", pipeline(file, folder, *stages), "--npy", tmp_path)
        rows.append([np.load(tmp_path / f"{line}.audio.npy") for line in range(len(printed))])
    np.testing.assert_array_equal(rows[0], rows[1][0])


def test_the_pipeline_file_of_the_manual_runs(tmp_path):
    clip_folder(tmp_path / "clips", [wav(signal(3000, channels=2), 44100), signal(70000)])
    (tmp_path / "p.json").write_text(
        (ROOT / "docs/audio.md").read_text().split("```")[1].removeprefix("json")
    )
    assert [row["audio"]["shape"] for row in lines("cat", tmp_path / "p.json")] == [[2, 1, 80, 401]]


@pytest.mark.parametrize(
    ("op", "status", "words"),
    [
        ({"op": "spectrogram", "win_length": 401}, 2, '"win_length" is 401, more than "n_fft", 400'),
        ({"op": "mel_spectrogram", "f_min": 8000}, 2, 'must be below "f_max", 8000'),
        ({"op": "mfcc", "melkwargs": {"n_mels": 20}}, 2, '"n_mfcc" is 40, more than "n_mels", 20'),
        ({"op": "mfcc", "melkwargs": {"n_mel": 20}}, 2, '"n_mels"'),
        ({"op": "time_stretch", "fixed_rate": 2}, 2, 'from a "complex" spectrogram'),
        ({"op": "mel_scale"}, 1, 'the spectrum has 1 frequencies, but "n_stft" is 201'),
        ({"op": "spectrogram", "center": False}, 1, "has 399 samples, and one frame needs 400"),
        ({"op": "fade", "fade_out_len": 400}, 1, "too few for a fade of 400"),
    ],
)
def test_refusals(tmp_path, op, status, words):
    file = pipeline(tmp_path / "p.json", clip_folder(tmp_path / "clips", [signal(399)]), on_audio(op))
    assert words in failure("cat", file, status=status)
