"""The transforms of sound against torchaudio, at the tolerances that the reference states, and the compressed
formats against the files that python-soundfile writes."""

import io
from functools import partial

import numpy as np
import pytest
import soundfile
import torch
from command import DATA, needs
from sounds import assert_close, good_clips, name_of, processed, signal
from torchaudio import functional, transforms

WINDOWS = {
    "hann": torch.hann_window,
    "hamming": torch.hamming_window,
    "bartlett": torch.bartlett_window,
    "blackman": torch.blackman_window,
    "kaiser": torch.kaiser_window,
}
METHODS = {"sinc_interpolation": "sinc_interp_hann", "kaiser_window": "sinc_interp_kaiser"}


@pytest.fixture(params=["generated", "spoken"])
def clips(request):
    if request.param == "generated":
        return [signal(16000, channels=2), signal(4321)]
    files = sorted(needs(DATA / "audio" / "fsdd").iterdir())[::30]
    return [soundfile.read(file, dtype="float32")[0][None] for file in files]


def translated(options):
    """Our parameters as torchaudio spells them."""
    theirs = {key: None if value == "none" else value for key, value in options.items()}
    if "window" in theirs:
        theirs["window_fn"] = WINDOWS[theirs.pop("window")]
    if theirs.get("pad_mode") == "edge":
        theirs["pad_mode"] = "replicate"
    if theirs.pop("complex", False):
        theirs["power"] = None
    if "resample_method" in theirs:
        theirs["resampling_method"] = METHODS[theirs.pop("resample_method")]
    if "mel_type" in theirs:
        theirs["mel_scale"] = theirs.pop("mel_type")
    return theirs


def pairs(clips, reference, op, before=()):
    """Our result and theirs for each clip, both from what our transforms `before` give."""
    inputs = processed(clips, *before)
    for given, got in zip(inputs, processed(clips, *before, op), strict=True):
        want = reference(torch.from_numpy(given))
        yield got, (torch.view_as_real(want) if want.is_complex() else want).numpy()


def compare(clips, name, make_reference, options, tolerance, before=()):
    for got, want in pairs(clips, make_reference(**translated(options)), {"op": name, **options}, before):
        assert_close(got, want, tolerance)


def each(*options):
    return pytest.mark.parametrize("options", options, ids=name_of)


@each(
    {},
    *({"window": window, "n_fft": 512, "win_length": 401, "hop_length": 160} for window in WINDOWS),
    {"n_fft": 441, "power": 1, "normalized": True, "pad": 17},
    {"n_fft": 1102, "pad_mode": "edge", "onesided": False},
    {"n_fft": 397, "center": False, "complex": True, "onesided": False},
    {"n_fft": 2048, "pad_mode": "constant", "power": 1.5},
)
def test_spectrogram(clips, options):
    compare(clips, "spectrogram", transforms.Spectrogram, options, 1e-5)


@pytest.mark.filterwarnings("ignore:At least one mel")
@each(
    {},
    {"n_mels": 80, "hop_length": 160, "mel_scale": "slaney", "norm": "slaney"},
    {"sample_rate": 22050, "n_fft": 1024, "hop_length": 256, "n_mels": 80, "f_max": 8000, "power": 1},
    {"sample_rate": 11025, "n_fft": 275, "n_mels": 40, "f_min": 20, "f_max": 7000},
)
def test_mel_spectrogram(clips, options):
    compare(clips, "mel_spectrogram", transforms.MelSpectrogram, options, 5e-5)


@each({"n_mels": 64}, {"n_mels": 23, "mel_type": "slaney", "norm": "slaney", "f_min": 100})
def test_mel_scale(clips, options):
    compare(clips, "mel_scale", transforms.MelScale, options, 5e-5, before=["spectrogram"])


@each({}, {"top_db": 40}, {"stype": "magnitude", "top_db": 80})
def test_amplitude_to_db(clips, options):
    op = {"op": "amplitude_to_db", **options}
    for got, want in pairs(clips, transforms.AmplitudeToDB(**options), op, before=["mel_spectrogram"]):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-4)


@pytest.mark.filterwarnings("ignore:At least one mel")
@each({}, {"n_mfcc": 13, "log_mels": True, "norm": "none", "melkwargs": {"n_mels": 23, "hop_length": 160}})
def test_mfcc(clips, options):
    compare(clips, "mfcc", transforms.MFCC, options, 5e-5)


@each(
    {"orig_freq": 44100},
    {"orig_freq": 8000},
    {"orig_freq": 16000, "new_freq": 22050, "lowpass_filter_width": 16, "rolloff": 0.85},
    {"orig_freq": 48000, "resample_method": "kaiser_window"},
    {"orig_freq": 22050, "resample_method": "kaiser_window", "lowpass_filter_width": 64, "beta": 8.5},
)
def test_resample(clips, options):
    compare(clips, "resample", transforms.Resample, options, 5e-5)


@pytest.mark.parametrize("rate", [0.75, 1, 1.25, 0.9, 1.3])
def test_time_stretch(clips, rate):
    def stretch(parts):
        return transforms.TimeStretch(fixed_rate=rate).double()(torch.view_as_complex(parts.double()))

    before = [{"op": "spectrogram", "complex": True}]
    for got, want in pairs(clips, stretch, {"op": "time_stretch", "fixed_rate": rate}, before):
        assert_close(got, want, 5e-5)


@each({}, {"win_length": 9, "pad_mode": "reflect"}, {"win_length": 4, "pad_mode": "constant"})
def test_compute_deltas(clips, options):
    def make(win_length=5, pad_mode="replicate"):
        return transforms.ComputeDeltas(win_length, pad_mode)

    compare(clips, "compute_deltas", make, options, 1e-5, before=["mfcc"])


@each(
    {"op": "gain", "gain_db": 3.5},
    *({"op": "vol", "gain": 2.5, "gain_type": kind} for kind in ("amplitude", "power", "db")),
    *(
        {"op": "fade", "fade_in_len": 900, "fade_out_len": 501, "fade_shape": shape}
        for shape in ("linear", "exponential", "logarithmic", "quarter_sine", "half_sine")
    ),
    {"op": "fade", "fade_in_len": 1, "fade_out_len": 1},
)
def test_volume(clips, options):
    make = {"gain": partial(partial, functional.gain), "vol": transforms.Vol, "fade": transforms.Fade}
    reference = make[options["op"]](**{key: value for key, value in options.items() if key != "op"})
    for got, want in pairs(clips, reference, options):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-6)


@pytest.mark.parametrize("channels", [256, 1024])
def test_mu_law(clips, channels):
    encode, decode = (
        {"op": f"mu_law_{way}", "quantization_channels": channels} for way in ("encoding", "decoding")
    )
    for got, want in pairs(clips, transforms.MuLawEncoding(channels), encode):
        assert got.dtype == want.dtype
        assert np.abs(got - want).max() <= 1
        assert np.mean(got != want) < 1e-3
    for got, want in pairs(clips, transforms.MuLawDecoding(channels), decode, before=[encode]):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("op", "reference"),
    [
        ({"op": "frequency_masking", "freq_mask_param": 7}, transforms.FrequencyMasking(7)),
        ({"op": "time_masking", "time_mask_param": 30, "p": 0.4}, transforms.TimeMasking(30, p=0.4)),
    ],
)
def test_masks_hit_each_place_as_often(op, reference):
    torch.manual_seed(0)
    ones, draws = np.ones((12, 20), np.float32), 3000
    theirs = np.mean([reference(torch.from_numpy(ones)).numpy() for _ in range(draws)], axis=0)
    assert np.abs(np.mean(processed([ones], op, epochs=draws), axis=0) - theirs).max() < 0.05


@pytest.mark.parametrize(
    ("container", "coding"),
    [
        ("FLAC", "PCM_16"),
        ("FLAC", "PCM_24"),
        ("OGG", "VORBIS"),
        ("OGG", "OPUS"),
        ("MP3", "MPEG_LAYER_III"),
        ("WAV", "IMA_ADPCM"),
        ("WAVEX", "ALAW"),
        ("RF64", "FLOAT"),
        ("W64", "PCM_16"),
        ("CAF", "PCM_16"),
        ("AIFF", "PCM_S8"),
        ("AU", "ULAW"),
        ("NIST", "PCM_16"),
    ],
)
def test_formats_decode_whole_and_not_when_cut(tmp_path, container, coding):
    file = io.BytesIO()
    soundfile.write(file, signal(48000, channels=2).T, 48000, coding, format=container)
    whole = file.getvalue()
    want = soundfile.read(io.BytesIO(whole), dtype="float32")[0].T
    assert_close(processed([whole])[0], want, 1e-2 if coding == "OPUS" else 1e-5)
    cuts = [whole[: len(whole) * share // 40] for share in range(40)] + [whole[:-3]]
    good = good_clips(tmp_path, [*cuts, whole])
    assert good == [len(cuts)]
