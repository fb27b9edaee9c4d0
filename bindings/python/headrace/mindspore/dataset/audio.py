"""MindSpore's transforms of sound. A waveform is [..., time], and a spectrum [..., frequency, frame]. They
compute in float32, and give float64 back for float64."""

import enum
from collections.abc import Mapping
from typing import Any, ClassVar

from ..._description import Transform
from ._chain import Chain, Step
from ._checks import refuse
from ._operation import Operation

__all__ = [
    "MFCC",
    "AmplitudeToDB",
    "BorderType",
    "ComputeDeltas",
    "Fade",
    "FadeShape",
    "FrequencyMasking",
    "Gain",
    "GainType",
    "MelScale",
    "MelSpectrogram",
    "MelType",
    "MuLawDecoding",
    "MuLawEncoding",
    "NormMode",
    "NormType",
    "Resample",
    "ResampleMethod",
    "ScaleType",
    "Spectrogram",
    "TimeMasking",
    "TimeStretch",
    "Vol",
    "WindowType",
]


class BorderType(enum.StrEnum):
    CONSTANT = enum.auto()
    EDGE = enum.auto()
    REFLECT = enum.auto()
    SYMMETRIC = enum.auto()


class FadeShape(enum.StrEnum):
    QUARTER_SINE = enum.auto()
    HALF_SINE = enum.auto()
    LINEAR = enum.auto()
    LOGARITHMIC = enum.auto()
    EXPONENTIAL = enum.auto()


class WindowType(enum.StrEnum):
    BARTLETT = enum.auto()
    BLACKMAN = enum.auto()
    HAMMING = enum.auto()
    HANN = enum.auto()
    KAISER = enum.auto()


class GainType(enum.StrEnum):
    AMPLITUDE = enum.auto()
    POWER = enum.auto()
    DB = enum.auto()


class MelType(enum.StrEnum):
    HTK = enum.auto()
    SLANEY = enum.auto()


class NormMode(enum.StrEnum):
    ORTHO = enum.auto()
    NONE = enum.auto()


class NormType(enum.StrEnum):
    SLANEY = enum.auto()
    NONE = enum.auto()


class ResampleMethod(enum.StrEnum):
    SINC_INTERPOLATION = enum.auto()
    KAISER_WINDOW = enum.auto()


class ScaleType(enum.StrEnum):
    POWER = enum.auto()
    MAGNITUDE = enum.auto()


def _casting(dtype: str, wanted: str) -> list[Step]:
    return [] if dtype == wanted else [Transform("type_cast", {"dtype": wanted})]


class _OnFloats(Operation):
    _gives: ClassVar[str | None] = None  # whatever the input is

    def _is_plain(self) -> bool:
        return True

    def _add_to(self, chain: Chain) -> None:
        dtype = chain.column().dtype
        result = self._gives or ("float64" if dtype == "float64" else "float32")
        chain.add(*_casting(dtype, "float32"), *self._steps(False), *_casting("float32", result))


class Spectrogram(_OnFloats, name="spectrogram"):
    """The short-time spectrum. With a power of 0 it is complex, as a last axis of 2."""

    n_fft: int = 400
    win_length: int | None = None
    hop_length: int | None = None
    pad: int = 0
    window: WindowType = WindowType.HANN
    power: float = 2.0
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform() if self.power else self._transform("power", complex=True)]


def _mel_options(options: Mapping[str, Any]) -> dict[str, Any]:
    refuse(**{"onesided=False": not options.get("onesided", True)})
    return {**options, "onesided": None, "f_max": options.get("f_max") or None}


class MelSpectrogram(_OnFloats, name="mel_spectrogram"):
    """Spectrogram and MelScale in one pass."""

    sample_rate: int = 16000
    n_fft: int = 400
    win_length: int | None = None
    hop_length: int | None = None
    f_min: float = 0.0
    f_max: float | None = None
    pad: int = 0
    n_mels: int = 128
    window: WindowType = WindowType.HANN
    power: float = 2.0
    normalized: bool = False
    center: bool = True
    pad_mode: BorderType = BorderType.REFLECT
    onesided: bool = True
    norm: NormType = NormType.NONE
    mel_scale: MelType = MelType.HTK

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(**_mel_options(vars(self)))]


class MelScale(_OnFloats, name="mel_scale"):
    """Sums a spectrum through triangular filters."""

    n_mels: int = 128
    sample_rate: int = 16000
    f_min: float = 0.0
    f_max: float | None = None
    n_stft: int = 201
    norm: NormType = NormType.NONE
    mel_type: MelType = MelType.HTK


class MFCC(_OnFloats, name="mfcc"):
    """The mel cepstrum, as float32. `melkwargs` has the other arguments of MelSpectrogram."""

    _gives = "float32"

    sample_rate: int = 16000
    n_mfcc: int = 40
    dct_type: int = 2
    norm: NormMode = NormMode.ORTHO
    log_mels: bool = False
    melkwargs: Mapping[str, Any] | None = None

    def _steps(self, is_pil: bool) -> list[Step]:
        return [self._transform(melkwargs=_mel_options(self.melkwargs or {}))]


class AmplitudeToDB(_OnFloats, name="amplitude_to_db"):
    """Converts to decibels, and raises what lies more than `top_db` below the largest."""

    stype: ScaleType = ScaleType.POWER
    ref_value: float = 1.0
    amin: float = 1e-10
    top_db: float = 80.0


class ComputeDeltas(_OnFloats, name="compute_deltas"):
    """The slope along the last axis."""

    win_length: int = 5
    pad_mode: BorderType = BorderType.EDGE


class Resample(_OnFloats, name="resample"):
    """Changes a waveform's rate."""

    orig_freq: float = 16000
    new_freq: float = 16000
    resample_method: ResampleMethod = ResampleMethod.SINC_INTERPOLATION
    lowpass_filter_width: int = 6
    rolloff: float = 0.99
    beta: float | None = None


def _band(masking: "FrequencyMasking | TimeMasking", **width: int) -> list[Step]:
    """The engine's random widths stay below their limit, and MindSpore's reach it."""
    if not masking.iid_masks:
        return [masking._transform()]
    return [masking._transform("iid_masks", "mask_start", **{name: most + 1 for name, most in width.items()})]


class FrequencyMasking(_OnFloats, name="frequency_masking"):
    """Fills a band of frequencies from `mask_start`; with `iid_masks`, a random one of at most that width."""

    iid_masks: bool = False
    freq_mask_param: int = 0
    mask_start: int = 0
    mask_value: float = 0.0

    def _steps(self, is_pil: bool) -> list[Step]:
        return _band(self, freq_mask_param=self.freq_mask_param)


class TimeMasking(_OnFloats, name="time_masking"):
    """Fills a band of frames from `mask_start`; with `iid_masks`, a random one of at most that width."""

    iid_masks: bool = False
    time_mask_param: int = 0
    mask_start: int = 0
    mask_value: float = 0.0

    def _steps(self, is_pil: bool) -> list[Step]:
        return _band(self, time_mask_param=self.time_mask_param)


class TimeStretch(_OnFloats, name="time_stretch"):
    """Changes the speed of a complex spectrum. `hop_length` and `n_freq` cancel out of the result."""

    hop_length: int | None = None
    n_freq: int = 201
    fixed_rate: float | None = None

    def _steps(self, is_pil: bool) -> list[Step]:
        return [
            self._transform(
                "hop_length", "n_freq", fixed_rate=1 if self.fixed_rate is None else self.fixed_rate
            )
        ]


class Gain(_OnFloats, name="gain"):
    """Multiplies by 10^(gain_db / 20)."""

    gain_db: float = 1.0


class Vol(_OnFloats, name="vol"):
    """Changes the volume, and clips to [-1, 1]."""

    gain: float
    gain_type: GainType = GainType.AMPLITUDE


class Fade(_OnFloats, name="fade"):
    """Fades in and out, over these numbers of samples."""

    fade_in_len: int = 0
    fade_out_len: int = 0
    fade_shape: FadeShape = FadeShape.LINEAR


class MuLawEncoding(_OnFloats, name="mu_law_encoding"):
    """From a waveform in [-1, 1] to int32 codes."""

    _gives = "int32"

    quantization_channels: int = 256


class MuLawDecoding(_OnFloats, name="mu_law_decoding"):
    """From codes back to a waveform."""

    quantization_channels: int = 256

    def _steps(self, is_pil: bool) -> list[Step]:
        return [*_casting("float32", "int32"), self._transform()]
