"""A short pipeline for each kind of value, for the mutator to add steps to."""

import json

from command import transforms

ROWS = {"path": "rows.jsonl"}
PICTURES = {"op": "fake_image", "num_images": 4, "image_size": [6, 9, 3]}
NUMBERS = {"op": "range", "count": 9}
BATCH = {"op": "batch", "size": 2}


def arrays(shape):
    return {"op": "random", "total_rows": 3, "columns": [f"x:{shape}"]}


def join(op, *sources, **params):
    return {"op": op, "inputs": [{"source": source, "stages": []} for source in sources], **params}


def steps(names, **required):
    return [{"op": name} for name in names.split()] + [
        {"op": name, **keys} for name, keys in required.items()
    ]


CORNERS = [0, 0, 8, 0, 8, 5, 0, 5]
ON_PICTURES = steps(
    "affine random_affine random_perspective rescale hwc_to_chw random_color_adjust auto_contrast equalize "
    "grayscale random_grayscale auto_augment rand_augment trivial_augment_wide",
    resize={"size": 4, "interpolation": "opencv_area"},
    center_crop={"size": 7},
    random_crop={"size": 4},
    crop={"coordinates": [1, 1], "size": 3},
    pad={"padding": 2},
    random_rotation={"degrees": 30, "resample": "bicubic"},
    perspective={"start_points": CORNERS, "end_points": [1, *CORNERS[1:]]},
    normalize={"mean": 1, "std": 2},
    adjust_contrast={"contrast_factor": 2},
    adjust_saturation={"saturation_factor": 2},
    adjust_hue={"hue_factor": 0.1},
    adjust_sharpness={"sharpness_factor": 2},
    solarize={"threshold": 9},
    convert_color={"convert_mode": "rgb2bgr"},
    gaussian_blur={"kernel_size": 3},
    cut_out={"length": 2},
    random_erasing={"is_hwc": True, "prob": 1, "noise": True},
)
ON_NUMBERS = steps(
    "amplitude_to_db compute_deltas gain fade mu_law_encoding duplicate",
    resample={"new_freq": 8000},
    spectrogram={"n_fft": 8},
    mel_spectrogram={"n_fft": 16, "n_mels": 2},
    mel_scale={"n_stft": 9, "n_mels": 2},
    time_masking={"time_mask_param": 2},
    pad_end={"pad_shape": 4},
    type_cast={"dtype": "int8"},
    mask={"operator": "<", "constant": 1},
)
ON_TEXT = steps(
    "normalize_utf8 unicode_char_tokenizer basic_tokenizer",
    regex_replace={"pattern": "(b)", "replace": "$1$1"},
    regex_tokenizer={"delim_pattern": " "},
    lookup={"word_list": ["a"], "unknown_token": "a"},
    to_number={"data_type": "int32"},
)


def pipelines():
    for source, column, kind in (
        (PICTURES, "image", ON_PICTURES),
        (arrays("float32:9x20"), "x", ON_NUMBERS),
        (ROWS, "text", ON_TEXT),
    ):
        yield from ((source, transforms(step, column=column)) for step in kind)
    yield ROWS, transforms({"op": "add_token", "id": 1}, {"op": "truncate", "max_seq_len": 2}, column="ids")
    yield ROWS, transforms({"op": "one_hot", "num_classes": 3}, column="label")
    yield ROWS, transforms("concatenate", column="ids"), transforms("to_features", column="x")
    yield arrays("float32:3x4x2"), transforms({"op": "time_stretch", "fixed_rate": 1.5}, column="x")
    cutting = {"op": "cut_mix_batch", "image_batch_format": "nhwc", "num_classes": 10}
    yield PICTURES, BATCH, {"op": "map", "columns": ["image", "label"], "transforms": [cutting]}
    for follower, shape in ("masks", "uint8:6x9"), ("key_points", "float32:2x2x3"):
        yield join("zip", PICTURES, arrays(shape)), transforms({"op": "resize", "size": 4}) | {follower: "x"}
    yield PICTURES, transforms("horizontal_flip")
    yield PICTURES, transforms({"op": "random_resized_crop", "size": 5}, "to_tensor"), BATCH
    yield (
        PICTURES,
        BATCH,
        {
            "op": "map",
            "columns": ["image", "label"],
            "transforms": [{"op": "mix_up_batch", "num_classes": 10}],
        },
    )
    boxes = {"op": "project", "columns": "boxes"}
    boxed = {"op": "zip", "inputs": [{"source": PICTURES}, {"source": ROWS, "stages": [boxes]}]}
    yield boxed, transforms({"op": "rotate", "degrees": 30}) | {"boxes": "boxes"}
    for shape in (
        "float32:2x500",
        "float32:201x5",
        "float32:5x4x3",
        "uint8:7x5",
        "uint16:3x3x2",
        "float32:0x4",
    ):
        yield arrays(shape), transforms({"op": "compose", "transforms": []}, column="x")
    yield arrays("float32:600"), transforms({"op": "mfcc", "melkwargs": {"n_mels": 40}}, column="x")
    yield ROWS, transforms("case_fold", column="text")
    yield ROWS, transforms("whitespace_tokenizer", {"op": "hash_tokens", "buckets": 9}, column="text")
    yield (
        ROWS,
        transforms({"op": "bert_tokenizer", "word_list": ["[UNK]", "[CLS]", "[SEP]", "a"]}, column="text"),
    )
    yield ROWS, transforms({"op": "slice", "slices": "::2"}, column="ids"), {"op": "padded_batch", "size": 2}
    yield ROWS, {"op": "pack", "length": 6, "columns": "ids"}
    yield ROWS, {"op": "flat_map", "columns": "ids"}, {"op": "shuffle", "buffer_size": 2}
    yield (
        ROWS,
        {
            "op": "bucket_batch_by_length",
            "column": "ids",
            "bucket_boundaries": 2,
            "bucket_batch_sizes": [2, 1],
        },
    )
    yield ROWS, {"op": "class_balanced_sampler"}, {"op": "cache"}
    yield NUMBERS, {"op": "filter", "column": "index", "operator": ">", "value": 2}
    yield join("mix", NUMBERS, NUMBERS, weights=[1, 2]), {"op": "shuffle"}
    yield join("concat", NUMBERS, NUMBERS), {"op": "split", "sizes": [0.5, 0.5], "part": 1}


def seeds():
    for seed, (source, *stages) in enumerate(pipelines()):
        yield json.dumps({"source": source, "stages": stages, "seed": seed % 2}).encode()
