"""Prints docs/coverage.md: which of MindSpore's sources and transforms the given `headrace` command has."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    """MindSpore 2.7's names, by how often people use them."""

    title: str
    kind: str
    everyday: str
    common: str
    rare: str


FAMILIES = (
    Family(
        "Sources",
        "source",
        "Generator NumpySlices Mind ImageFolder Mnist Cifar10 TFRecord TextFile CSV",
        """Cifar100 FashionMnist Coco VOC Manifest CelebA IMDB WikiText PennTreebank AGNews SpeechCommands
        LJSpeech FakeImage Random""",
        """Padded OBSMind KMnist EMnist QMnist Caltech256 LSUN Omniglot SUN397 RenderedSST2 Food101
        Places365 STL10 USPS Semeion SVHN Caltech101 Flowers102 SB Cityscapes DIV2K Flickr SBU KITTI
        WIDERFace LFW PhotoTour AmazonReview DBpedia SogouNews YahooAnswers YelpReview CoNLL2000 UDPOS
        SST2 EnWik9 Multi30k IWSLT2016 IWSLT2017 SQuAD CLUE CMUArctic GTZAN YesNo LibriTTS Tedlium""",
    ),
    Family(
        "General transforms",
        "transform",
        "TypeCast Compose OneHot",
        "RandomApply RandomChoice PadEnd Slice Concatenate Duplicate Mask",
        "Fill Unique RandomOrder Plugin",
    ),
    Family(
        "Vision",
        "transform",
        """Decode Resize CenterCrop RandomCrop RandomResizedCrop RandomCropDecodeResize
        RandomHorizontalFlip HWC2CHW Rescale Normalize ToTensor RandomColorAdjust""",
        """AdjustBrightness AdjustContrast AdjustSaturation AdjustHue AdjustSharpness Invert Posterize
        Solarize AutoContrast Equalize RandomVerticalFlip HorizontalFlip VerticalFlip Crop Pad Rotate
        RandomRotation Affine RandomAffine GaussianBlur ConvertColor Grayscale RandomGrayscale CutOut
        RandomErasing MixUpBatch CutMixBatch RandAugment TrivialAugmentWide AutoAugment""",
        """RandomAdjustSharpness RandomAutoContrast RandomEqualize RandomInvert RandomColor
        RandomSharpness RandomPosterize RandomSolarize RandomResize AdjustGamma RandomLighting ResizedCrop
        Erase PadToSize Perspective RandomPerspective NormalizePad FiveCrop TenCrop SlicePatches
        LinearTransformation UniformAugment RandomSelectSubpolicy MixUp RandomCropWithBBox
        RandomHorizontalFlipWithBBox RandomVerticalFlipWithBBox RandomResizedCropWithBBox
        RandomResizeWithBBox ResizeWithBBox BoundingBoxAugment RgbToHsv HsvToRgb ToPIL ToNumpy ToType
        DecodeVideo""",
    ),
    Family(
        "Text",
        "transform",
        "Lookup WhitespaceTokenizer BertTokenizer",
        """BasicTokenizer WordpieceTokenizer SentencePieceTokenizer UnicodeCharTokenizer JiebaTokenizer
        PythonTokenizer AddToken Truncate TruncateSequencePair ToNumber CaseFold NormalizeUTF8
        RegexReplace RegexTokenizer""",
        "Ngram SlidingWindow ToVectors UnicodeScriptTokenizer FilterWikipediaXML",
    ),
    Family(
        "Audio",
        "transform",
        "Spectrogram MelSpectrogram AmplitudeToDB",
        """MFCC MelScale Resample FrequencyMasking TimeMasking TimeStretch Gain Vol ComputeDeltas Fade
        MuLawEncoding MuLawDecoding""",
        """Biquad LFilter Filtfilt DeemphBiquad RiaaBiquad LowpassBiquad HighpassBiquad AllpassBiquad
        BandrejectBiquad BandpassBiquad BandBiquad BassBiquad TrebleBiquad EqualizerBiquad Angle
        ComplexNorm Magphase DBToAmplitude PhaseVocoder MaskAlongAxis MaskAlongAxisIID InverseSpectrogram
        GriffinLim SpectralCentroid InverseMelScale LFCC PitchShift DetectPitchFrequency SlidingWindowCmn
        Contrast DCShift Dither Overdrive Phaser Flanger Vad""",
    ),
)

# Ours, where it is not MindSpore's name with underscores.
RENAMED = {"Mind": "mindrecord", "HWC2CHW": "hwc_to_chw", "ToType": "type_cast"}

# What the C interface covers, since it is the program's own code or memory.
IN_C = {
    "Generator": "hr_pipeline_callback()",
    "NumpySlices": "hr_pipeline_arrays()",
    "PythonTokenizer": "hr_pipeline_transform()",
}


def without_marks(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def ours_for(name: str, described: list[str]) -> str | None:
    wanted = without_marks(RENAMED.get(name, name))
    return IN_C.get(name) or next((own for own in described if without_marks(own) == wanted), None)


def section(family: Family, described: list[str]) -> str:
    lines = [f"## {family.title}", "", "| Use | Covered | Not covered |", "|---|---|---|"]
    for use, names in (("Everyday", family.everyday), ("Common", family.common), ("Rare", family.rare)):
        found = {name: ours_for(name, described) for name in names.split()}
        covered = ", ".join(f"{name} `{own}`" for name, own in found.items() if own)
        missing = ", ".join(name for name, own in found.items() if not own)
        lines.append(f"| {use} | {covered} | {missing} |")
    return "\n".join(lines)


def total(kind: str, names_by_kind: dict[str, list[str]]) -> str:
    families = [family for family in FAMILIES if family.kind == kind]
    names = [name for family in families for name in f"{family.everyday} {family.common}".split()]
    return f"{sum(bool(ours_for(name, names_by_kind[kind])) for name in names)} of its {len(names)} {kind}s"


def page(command: str) -> str:
    catalog = json.loads(subprocess.run([command, "help", "--json"], check=True, capture_output=True).stdout)
    names = {
        kind: [entry["name"] for entry in catalog if entry["kind"] == kind]
        for kind in ("source", "transform")
    }
    opening = (
        "# Coverage of MindSpore\n\n"
        f"Of what is in everyday or common use, Headrace covers {total('source', names)} and\n"
        f"{total('transform', names)}. Each entry is MindSpore's name, then ours.\n"
        "The [reference](reference.md) has these and those that MindSpore lacks.\n"
        "`scripts/mindspore_coverage.py build/headrace` writes this page."
    )
    return "\n\n".join([opening, *(section(family, names[family.kind]) for family in FAMILIES)])


if __name__ == "__main__":
    print(page(sys.argv[1]))
