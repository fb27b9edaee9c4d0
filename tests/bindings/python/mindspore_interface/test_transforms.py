"""headrace.mindspore's transforms. tests/conformance compares each with MindSpore's."""

import importlib
import pickle

import numpy as np
import pytest
from binding import hr
from PIL import Image
from samples import encode, noise, photo_folder

ms = importlib.import_module("headrace.mindspore")
ds = ms.dataset
vision, transforms, text, audio = ds.vision, ds.transforms, ds.text, ds.audio


@pytest.fixture(autouse=True)
def _seed():
    ms.set_seed(1)


def test_the_photo_recipe_is_the_engines_fused_one(tmp_path):
    folder, mean, std = photo_folder(tmp_path, 4), [120, 110, 100], [58, 57, 56]
    rows = ds.ImageFolderDataset(folder, decode=True).map(
        [vision.RandomResizedCrop(32), vision.RandomHorizontalFlip()]
    )
    rows = rows.map([vision.Normalize(mean, std), vision.HWC2CHW()]).batch(4)
    with rows._table.pipeline.loader(statistics=True) as loader:
        steps = loader.statistics()["plan"]["columns"][0]["steps"]
    assert steps[1:] == [
        "image: decode + random_resized_crop + random_horizontal_flip + normalize + hwc_to_chw"
    ]


def test_decode_ignores_exif_and_resize_does_not_antialias():
    turned = Image.Exif()
    turned[0x112] = 6
    assert vision.Decode()(encode(noise(4, 6, 3), "JPEG", exif=turned)).shape == (4, 6, 3)
    row = np.array([[240, 0, 0, 240]], np.uint8)
    assert vision.Resize((1, 1))(row).tolist() == [[0]]
    # Pillow's triangle weighs them 5, 7, 7 and 5.
    assert vision.Resize((1, 1))(Image.fromarray(row)).getpixel((0, 0)) == 100


def test_calls_follow_their_input_and_draw_anew():
    flip = pickle.loads(pickle.dumps(vision.RandomHorizontalFlip()))

    def draws():
        return [flip(np.array([[n, 0]], np.uint8))[0].tolist() for n in range(1, 21)]

    first = draws()
    assert [sum(row) for row in first] == list(range(1, 21))
    assert 0 < sum(row[0] == 0 for row in first) < 20
    ms.set_seed(1)
    assert draws() == first


def test_a_call_goes_on_after_a_bad_input():
    one_hot = transforms.OneHot(2)
    with pytest.raises(hr.DataError, match="the label is 5"):
        one_hot(5)
    assert one_hot(1).tolist() == [0, 1]


def test_a_picture_and_its_mask_share_their_draws():
    picture = noise(20, 20, 3)
    cropped, mask = vision.RandomCrop(5)(picture, picture[..., 0])
    np.testing.assert_array_equal(cropped[..., 0], mask)


@pytest.mark.parametrize("member", [vision.Invert(), lambda picture: 255 - picture])
def test_containers_take_transforms_and_functions(member):
    for container in (
        transforms.RandomApply([member]),
        transforms.RandomChoice([member, vision.Posterize(8)]),
    ):
        rows = ds.NumpySlicesDataset(np.zeros((40, 1, 1), np.uint8)).map(container)
        assert {picture.item() for (picture,) in rows} == {0, 255}


@pytest.mark.parametrize(
    "transform",
    [
        vision.RandomCrop(20, 4),
        vision.RandomResizedCrop(20, interpolation=vision.Inter.BICUBIC),
        vision.RandomColorAdjust(0.4, 0.4, 0.4, 0.1),
        vision.RandomRotation(40, vision.Inter.BILINEAR),
        vision.RandomAffine(0, (-0.4, 0.4)),
        vision.RandomPerspective(prob=1),
        vision.CutOut(5),
        vision.AutoAugment(vision.AutoAugmentPolicy.CIFAR10),
        vision.RandAugment(),
        vision.TrivialAugmentWide(),
        transforms.Compose(
            [vision.HWC2CHW(), vision.RandomErasing(1, value="random"), lambda x: x.transpose(1, 2, 0)]
        ),
        audio.TimeMasking(True, 3),
    ],
    ids=lambda transform: type(transform).__name__,
)
def test_random_transforms_vary(transform):
    rows = ds.NumpySlicesDataset([noise(20, 20, 3)] * 8).map(transform).batch(8)
    ((batch,),) = rows
    assert batch.shape == (8, 20, 20, 3)
    assert len({picture.tobytes() for picture in batch}) > 1


@pytest.mark.parametrize("mix", [vision.MixUpBatch(), vision.CutMixBatch(vision.ImageBatchFormat.NHWC)])
def test_mixed_labels_are_the_pictures_shares(mix):
    pictures, labels = (
        np.arange(2, dtype=np.float32).repeat(300).reshape(2, 10, 10, 3),
        np.eye(2, dtype=np.int32),
    )
    rows = ds.NumpySlicesDataset((pictures, labels), ["image", "label"], shuffle=False).batch(2)
    for mixed, weights in (next(iter(rows.map(mix, ["image", "label"]))), mix(pictures, labels)):
        assert 0 < weights[0, 1] < 1
        np.testing.assert_allclose(mixed.mean(axis=(1, 2, 3)), weights[:, 1], atol=1e-5)


def test_text_to_ids():
    rows = ds.NumpySlicesDataset(["b a b", "C b a"], shuffle=False).map(
        [text.CaseFold(), text.WhitespaceTokenizer()]
    )
    vocab = text.Vocab.from_dataset(rows, top_k=2, special_tokens=["<unk>"])
    assert vocab.vocab() == {"<unk>": 0, "b": 1, "a": 2}
    assert [ids.tolist() for (ids,) in rows.map(text.Lookup(vocab, "<unk>"))] == [[1, 2, 1], [0, 1, 2]]
    assert text.BasicTokenizer(True)("Straße [SEP] [sep]").tolist() == ["strasse", "[SEP]", "[", "sep", "]"]


def test_sound_keeps_float64():
    louder = audio.Gain(20.0)(np.array([0.5, -0.25]))
    np.testing.assert_allclose(louder, np.array([5, -2.5]), rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: vision.Resize(8, vision.Inter.ANTIALIAS), NotImplementedError, "Inter.ANTIALIAS"),
        (lambda: vision.RandomHorizontalFlip(2), ValueError, 'RandomHorizontalFlip: .*"prob"'),
        (lambda: audio.MelSpectrogram(onesided=False), NotImplementedError, "onesided"),
        (lambda: transforms.Concatenate(1), ValueError, '"axis" must be 0'),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_equal_thresholds_solarize_as_one():
    levels = np.uint8([[[99, 100, 101]]])
    assert vision.Solarize((100, 100))(levels).tolist() == [[[99, 155, 154]]]
