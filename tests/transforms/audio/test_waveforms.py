"""The transforms of waveforms, and the masks, on worked examples."""

import numpy as np
import pytest
from sounds import name_of, processed

FIVE = [1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("op", "given", "want"),
    [
        ({"op": "gain", "gain_db": 20}, [0.5, -0.01], [5, -0.1]),
        ({"op": "vol", "gain": 3}, [0.5, -0.5, 0.1], [1, -1, 0.3]),
        ({"op": "vol", "gain": 4, "gain_type": "power"}, [0.1], [0.2]),
        ({"op": "vol", "gain": -20, "gain_type": "db"}, [0.5], [0.05]),
        ({"op": "fade", "fade_in_len": 3, "fade_out_len": 5}, FIVE, [0, 0.375, 0.5, 0.25, 0]),
        ({"op": "fade", "fade_in_len": 4, "fade_shape": "half_sine"}, FIVE, [0, 0.25, 0.75, 1, 1]),
        ({"op": "fade", "fade_out_len": 3, "fade_shape": "exponential"}, FIVE, [1, 1, 1, 8**-0.5, 0]),
        ({"op": "compute_deltas"}, [0, 1, 4, 9, 16], [0.9, 2.2, 4, 4.2, 3.1]),
        ({"op": "compute_deltas", "win_length": 3, "pad_mode": "constant"}, [2, 4, 8], [2, 3, -2]),
        ({"op": "mu_law_encoding"}, [-2, -1, 0, 15 / 255, 1], [0, 0, 128, 191, 255]),
        ({"op": "resample"}, [1, 2, 3], [1, 2, 3]),
    ],
    ids=lambda value: name_of(value) if isinstance(value, dict) else "",
)
def test_worked_example(op, given, want):
    np.testing.assert_allclose(processed([np.float32([given, given])], op)[0], [want, want], atol=1e-6)


def test_mu_law_codes_decode_to_their_levels():
    ops = [{"op": op, "quantization_channels": 5} for op in ("mu_law_encoding", "mu_law_decoding")]
    middle = (5**0.5 - 1) / 4
    got = processed([np.float32([-0.9, -0.3, 0.01, 0.4, 1])], *ops)[0]
    np.testing.assert_allclose(got, [[-1, -middle, 0, middle, 1]], atol=1e-6)


def tones(hertz, rate, length):
    return np.sin(2 * np.pi * np.outer(hertz, np.arange(length)) / rate)


@pytest.mark.parametrize(("old", "new"), [(44100, 16000), (8000, 22050), (48000, 16000), (16001, 16000)])
def test_resampling_keeps_a_low_tone(old, new):
    op = {"op": "resample", "orig_freq": old, "new_freq": new}
    got = processed([tones([440, 700], old, 2000).astype(np.float32)], op)[0]
    want = tones([440, 700], new, -(-2000 * new // old))
    assert got.shape == want.shape
    assert np.abs(got - want)[:, 20:-20].max() < 2e-3


def test_resampling_removes_what_the_new_rate_cannot_hold():
    op = {
        "op": "resample",
        "orig_freq": 48000,
        "resample_method": "kaiser_window",
        "lowpass_filter_width": 32,
    }
    got = processed([tones([10000], 48000, 3000).astype(np.float32)], op)[0]
    assert np.abs(got[:, 40:-40]).max() < 1e-5


def test_fixed_masks_cover_what_they_name():
    frequencies = {"op": "frequency_masking", "freq_mask_param": 1, "mask_start": 1, "mask_value": 7}
    times = {"op": "time_masking", "time_mask_param": 9, "mask_start": 2}
    got = processed([np.ones((3, 4), np.float32)], frequencies, times)[0]
    assert got.tolist() == [[1, 1, 0, 0], [7, 7, 0, 0], [1, 1, 0, 0]]


def masked_frames(**options):
    """For each of many draws and two channels, the frames of ten that are masked."""
    frames = {"op": "spectrogram", "n_fft": 1}
    got = processed([np.ones((2, 10), np.float32)], frames, {"op": "time_masking", **options}, epochs=200)
    return [[tuple(np.flatnonzero(channel == 0)) for channel in spectrum] for spectrum in got]


def test_random_masks_are_bands_below_the_width_and_repeatable():
    draws = masked_frames(time_mask_param=4)
    assert draws == masked_frames(time_mask_param=4)
    assert all(left == right for left, right in draws)
    bands = {tuple(range(start, start + width)) for width in range(4) for start in range(10 - width)}
    seen = {left for left, _ in draws}
    assert seen <= bands
    assert len(seen) > 0.8 * len(bands)


def test_masks_may_differ_by_channel_and_be_limited_to_a_share():
    draws = masked_frames(time_mask_param=100, iid_masks=True, p=0.3)
    assert sum(left != right for left, right in draws) > 120
    assert {len(band) for draw in draws for band in draw} == {0, 1, 2}
