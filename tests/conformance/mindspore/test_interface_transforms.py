"""Every transform of headrace.mindspore that has no chance in it, against the real one."""

import re

import numpy as np
import pytest
from both_mindspores import OURS, THEIRS, assert_alike, compare, evaluate
from command import DATA, needs
from PIL import Image
from samples import encode, noise, picture_folder, scene
from sounds import signal
from texts import AWKWARD

CORNERS = "[[0, 0], [49, 0], [49, 36], [0, 36]], [[3, 2], [45, 4], [47, 30], [1, 35]]"
IMAGENET = "[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]"
INTERPOLATIONS = ("NEAREST", "LINEAR", "CUBIC", "AREA")

EXACT = [
    "HWC2CHW()",
    "CenterCrop(20)",
    "CenterCrop((31, 140))",
    "Crop((3, 5), (20, 30))",
    "HorizontalFlip()",
    "VerticalFlip()",
    "RandomHorizontalFlip(1.0), RandomVerticalFlip(1.0)",
    "Pad((1, 2), (10, 20, 30))",
    *(f"Pad((1, 2, 3, 4), padding_mode=Border.{mode})" for mode in ("EDGE", "REFLECT", "SYMMETRIC")),
    "Resize(24, Inter.NEAREST)",
    "Resize((100, 77), Inter.NEAREST)",
    "Rotate(30)",
    "Rotate(90, expand=True)",
    "Rotate(-123.4, expand=True, center=(5, 7), fill_value=9)",
    "RandomRotation((20, 20))",
    "Affine(20, [0.11, -0.2], 0.8, [5, 10], fill_value=(1, 2, 3))",
    "Affine(0, [0, 0], 1, 10)",
    f"Perspective({CORNERS}, Inter.NEAREST)",
    "Invert()",
    "Posterize(3)",
    "Solarize(100)",
    "Solarize((50, 200))",
    *(f"ConvertColor(ConvertMode.COLOR_{mode})" for mode in ("RGB2BGR", "RGB2RGBA", "RGB2BGRA")),
    "ToType(np.int16)",
    "Compose([CenterCrop(9), RandomApply([Invert(), HorizontalFlip()], 1.0), "
    "RandomChoice([VerticalFlip()])])",
    "ToPIL(), CenterCrop(19), Pad(2), Equalize(), AutoContrast(), AdjustContrast(1.4), ToNumpy()",
    "ToPIL(), Grayscale()",
    "ToPIL(), Grayscale(3), Invert()",
    "ToPIL(), RandomGrayscale(1.0)",
    "ToPIL(), lambda picture: picture.rotate(10), CenterCrop(19)",
    "ToPIL(), np.array, CenterCrop(19)",
]

WITHIN_A_LEVEL = [
    "",
    *(f"Resize({size}, Inter.{name})" for name in INTERPOLATIONS[1:] for size in (24, 224, (20, 300))),
    "Resize(30, Inter.PILCUBIC)",
    "Crop((3, 5), (20, 30)), Resize((9, 11), Inter.AREA)",
    "Crop((3, 5), (20, 30)), Resize(33, Inter.CUBIC)",
    "Resize(32), CenterCrop(28), HWC2CHW()",
    "CenterCrop(30), HorizontalFlip(), Resize(17)",
    *(f"Rotate(33, Inter.{name}, True, fill_value=200)" for name in INTERPOLATIONS[1:]),
    "Affine(-15, [0.1, 0], 1.2, [0, 0], Inter.BILINEAR)",
    f"Perspective({CORNERS})",
    f"Perspective({CORNERS}, Inter.BICUBIC)",
    *(
        f"Adjust{what}({by})"
        for what in ("Brightness", "Contrast", "Saturation", "Sharpness")
        for by in (0.4, 1.7, 5.0)
    ),
    *(f"AdjustHue({turn})" for turn in (-0.5, -0.1, 0, 0.27)),
    "RandomColorAdjust(brightness=(1.3, 1.3))",
    "AutoContrast()",
    "AutoContrast(5.0, [0, 255])",
    "Equalize()",
    "GaussianBlur(5)",
    "GaussianBlur((3, 7), (0.6, 2.0))",
    "ConvertColor(ConvertMode.COLOR_RGB2GRAY)",
    "ConvertColor(ConvertMode.COLOR_BGR2GRAY), ConvertColor(ConvertMode.COLOR_GRAY2RGB)",
    "ToPIL(), Resize(32), CenterCrop(27)",
    "ToPIL(), Resize((70, 30), Inter.BICUBIC)",
]

# With the size of one level, or of a rounding, in the result.
IN_FLOATS = {
    "Rescale(1 / 255, -0.5)": 1e-6,
    f"Normalize({IMAGENET}), HWC2CHW()": 1e-6,
    "ToTensor(), Normalize([0.5], [0.2], is_hwc=False)": 1e-6,
    f"Resize(64), CenterCrop(56), Normalize({IMAGENET}), HWC2CHW()": 1.001 / 57.12,
    "ToPIL(), Resize(64), CenterCrop(55), ToTensor()": 1.001 / 255,
    **{f"Rescale(1, 0), Resize(29, Inter.{name})": 0.01 for name in INTERPOLATIONS},
}

PICTURE_CASES = dict.fromkeys(EXACT, 0) | dict.fromkeys(WITHIN_A_LEVEL, 1) | IN_FLOATS


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    files = [
        noise(37, 50, 3),
        scene(112, 117),
        encode(scene(90, 61), "JPEG"),
        encode(noise(40, 48, 3), "JPEG"),
    ]
    return str(picture_folder(tmp_path_factory.mktemp("pictures"), files))


@pytest.mark.parametrize("code", PICTURE_CASES)
def test_pictures(pictures, code):
    def make(side):
        rows = side.ds.ImageFolderDataset(pictures, shuffle=False)
        return rows.map(evaluate(f"[Decode(), {code}]", side), "image")

    compare(make, image=PICTURE_CASES[code])


@pytest.mark.parametrize("to_pil", [False, True])
def test_the_evaluation_recipe_on_photos(to_pil):
    def make(side):
        rows = side.ds.ImageFolderDataset(
            str(needs(DATA / "photos")), 40, shuffle=False, extensions=[".JPEG", ".jpg"]
        )
        rows = rows.map(evaluate(f"[Decode({to_pil}), Resize(256), CenterCrop(224)]", side))
        return rows.map(side.vision.HWC2CHW()).batch(8)

    compare(make, image=1)


def test_rotating_photos_picks_the_same_pixels():
    def make(side):
        rows = side.ds.ImageFolderDataset(str(needs(DATA / "photos")), 20, shuffle=False, decode=True)
        return rows.map(side.vision.Rotate(33.3))

    compare(make)


WORDS = ["[UNK]", "[CLS]", "the", "cat", "sat", "un", "##able", "##s", "strasse", "e", ",", "中"]
VOCAB = f"Vocab.from_list({WORDS})"
SENTENCES = ["The cats sat, unable", "Straße É 中文\uff0c a\x01b [unused3] [sep]", "the  cat"]
UNUSUAL = [text for text in AWKWARD if "\0" not in text and any(map(str.isalnum, text))]

TEXT_CASES = [
    "CaseFold()",
    "NormalizeUTF8()",
    "NormalizeUTF8(NormalizeForm.NFD)",
    r"RegexReplace(r'\s+', '_', False)",
    "WhitespaceTokenizer(), AddToken('<s>'), AddToken('</s>', False), Truncate(4)",
    "UnicodeCharTokenizer()",
    r"RegexTokenizer(r'\s|,', ',')",
    "PythonTokenizer(str.split), PadEnd([6], '<pad>')",
    "BasicTokenizer()",
    "BasicTokenizer(lower_case=True)",
    "BasicTokenizer(True, True, preserve_unused_token=False)",
    "BasicTokenizer(normalization_form=NormalizeForm.NFKC)",
    f"WhitespaceTokenizer(), WordpieceTokenizer({VOCAB}, max_bytes_per_token=5)",
    f"BertTokenizer({VOCAB}, lower_case=True)",
    f"BertTokenizer({VOCAB}), Lookup({VOCAB}, '[UNK]', ms.int64), PadEnd([9], -1)",
    "WhitespaceTokenizer(), Mask(Relational.EQ, 'the')",
    "WhitespaceTokenizer(), Concatenate(0, np.array(['<s>']))",
]


@pytest.mark.parametrize("code", TEXT_CASES)
def test_text(code):
    compare(
        lambda side: side.ds.NumpySlicesDataset(SENTENCES, shuffle=False).map(evaluate(f"[{code}]", side))
    )


@pytest.mark.parametrize("lower_case", [False, True])
def test_bert_on_unusual_text(lower_case):
    # With lower_case, MindSpore repeats all the text before each special token.
    texts = [text for text in UNUSUAL if not (lower_case and re.search(r"\[[A-Z]+\]", text))]
    compare(
        lambda side: side.ds.NumpySlicesDataset(texts, shuffle=False).map(
            side.text.BasicTokenizer(lower_case)
        )
    )


@pytest.mark.parametrize("code", ["WhitespaceTokenizer(True)", "BasicTokenizer(True, with_offsets=True)"])
def test_offsets(code):
    def make(side):
        rows = side.ds.NumpySlicesDataset({"id": [1, 2, 3], "text": SENTENCES}, shuffle=False)
        return rows.map(evaluate(code, side), "text", ["token", "start", "limit"])

    compare(make)


@pytest.mark.parametrize("out_type", ["STRING", "INT"])
def test_sentence_pieces(tmp_path, out_type):
    (tmp_path / "lines").write_text("the cats sat\non the mats\nthe rats ate that\n")
    model = THEIRS.text.SentencePieceVocab.from_file(
        [str(tmp_path / "lines")], 25, 1.0, THEIRS.text.SentencePieceModel.BPE, {}
    )
    THEIRS.text.SentencePieceVocab.save_model(model, str(tmp_path), "pieces.model")

    def make(side):
        tokenizer = side.text.SentencePieceTokenizer(
            str(tmp_path / "pieces.model"), side.text.SPieceTokenizerOutType[out_type]
        )
        return side.ds.NumpySlicesDataset(["the rats sat on that"]).map(tokenizer)

    compare(make)


MEL = (
    "dict(n_fft=200, win_length=200, hop_length=80, f_min=0.0, f_max=4000.0, pad=0, n_mels=30, "
    "window=WindowType.HANN, power=2.0, normalized=False, center=True, pad_mode=BorderType.REFLECT, "
    "onesided=True, norm=NormType.NONE, mel_scale=MelType.HTK)"
)

SOUND_CASES = [
    "Spectrogram()",
    "Spectrogram(64, 48, 16, 3, WindowType.HAMMING, 1.0, True, False)",
    "Spectrogram(64, window=WindowType.KAISER, pad_mode=BorderType.EDGE, onesided=False)",
    "Spectrogram(64, power=0.0)",
    "Spectrogram(64, power=0.0), TimeStretch(32, 33, 1.3)",
    "Spectrogram(), MelScale(40), AmplitudeToDB()",
    "MelSpectrogram(n_mels=40)",
    "MelSpectrogram(8000, 256, n_mels=20, norm=NormType.SLANEY, mel_scale=MelType.SLANEY)",
    "MFCC()",
    f"MFCC(8000, 13, log_mels=True, melkwargs={MEL})",
    "Spectrogram(64), ComputeDeltas()",
    "Spectrogram(64), FrequencyMasking(False, 5, 3), TimeMasking(False, 4, 2, 1.5)",
    "Resample(16000, 8000)",
    "Resample(8000, 12000, ResampleMethod.KAISER_WINDOW)",
    "Gain(6.0)",
    "Vol(3.0, GainType.POWER)",
    *(f"Fade(100, 300, FadeShape.{shape.name})" for shape in OURS.audio.FadeShape if shape != "logarithmic"),
    "MuLawEncoding()",
    "MuLawEncoding(64), MuLawDecoding(64)",
]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("code", SOUND_CASES)
def test_sound(code, dtype):
    if dtype == "float64" and code.startswith(("MelSpectrogram", "MFCC")):
        pytest.skip("MindSpore's mel spectrograms of float64 are garbage")
    clips = np.stack([signal(2000, 2, seed) for seed in (1, 2)]).astype(dtype)

    def make(side):
        return side.ds.NumpySlicesDataset(clips, ["sound"], shuffle=False).map(evaluate(f"[{code}]", side))

    (first,) = next(make(THEIRS).create_tuple_iterator(num_epochs=1, output_numpy=True))
    compare(make, sound=2e-4 * np.abs(first).max())


CALLS = [
    "OneHot(3)(1)",
    "OneHot(3)(np.array([1], np.uint8))",
    "OneHot(3)(np.array([[1], [2]]))",
    "OneHot(4, 0.5)(np.int32(1))",
    "TypeCast(ms.int32)([1.5, -2.5])",
    "TypeCast(np.float16)(grid)",
    "Slice(1)(grid)",
    "Slice(-1, [0, 2])(grid)",
    "Slice(..., slice(0, 4, 2))(grid)",
    "Duplicate()(grid)",
    "Mask(Relational.GE, 5, ms.int8)(grid)",
    "PadEnd([3, 6], 9)(grid)",
    "PadEnd([2, 2])(grid)",
    "Concatenate(0, np.array([7]), np.array([8, 9]))(grid[0], grid[1])",
    "TruncateSequencePair(5)(grid[0], grid[1])",
    "ToNumber(ms.float32)(['1.5', '2'])",
    f"Lookup({VOCAB})('cat')",
    "Decode()(file)",
    "Decode(True)(np.frombuffer(file, np.uint8))",
    "Resize(9, Inter.NEAREST)(pil)",
    "Crop((1, 1), 5)(pil)",
    "ToTensor()(grid.astype(np.uint8))",
    "Compose([HWC2CHW()])(np.array(pil))",
    "Compose([CenterCrop(6), HWC2CHW()])(pil)",
    "Compose([lambda x: x + 1])(grid)",
    "Compose([Decode(True), ToTensor()])(np.frombuffer(file, np.uint8))",
    "Compose([HWC2CHW(), lambda x: x + 1])(np.array(pil))",
]


@pytest.mark.parametrize("code", CALLS)
def test_calls(code):
    names = {
        "grid": np.arange(12).reshape(3, 4),
        "pil": Image.fromarray(noise(18, 27, 3)),
        "file": encode(scene(20, 30), "JPEG"),
    }
    ours, theirs = (evaluate(code, side, **names) for side in (OURS, THEIRS))
    assert isinstance(ours, tuple) == isinstance(theirs, tuple)
    for mine, real in zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]:
        assert isinstance(mine, Image.Image) == isinstance(real, Image.Image)
        assert_alike(np.asarray(mine), np.asarray(real), 1e-7)


@pytest.mark.parametrize(
    "code",
    [
        "Vocab.from_list(['a', 'b'], ['<p>'], False)",
        "Vocab.from_file(path, ',', 2, ['<p>'])",
        "Vocab.from_dataset(NumpySlicesDataset([list('bcab'), list('dcbe')], shuffle=False))",
        "Vocab.from_dataset(NumpySlicesDataset([list('bcab'), list('dcbe')]), None, (1, 2), 3, ['<p>'])",
    ],
)
def test_vocabularies(code, tmp_path):
    (tmp_path / "words").write_text("a,1\nc,2\nb,3\n")
    ours, theirs = (evaluate(code, side, path=str(tmp_path / "words")) for side in (OURS, THEIRS))
    assert ours.vocab() == theirs.vocab()
    for tokens, ids in (("a", 1), (["c", "z"], [0, 99])):
        assert ours.tokens_to_ids(tokens) == theirs.tokens_to_ids(tokens)
        assert ours.ids_to_tokens(ids) == theirs.ids_to_tokens(ids)
