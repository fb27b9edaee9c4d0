"""COCO, VOC, CelebA and manifests, against Python's own reading of the same files."""

import json
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from command import DATA, failure, lines, needs, pipeline, run


def digest(values, dtype, shape=None):
    array = np.array(values, dtype)
    array = array.reshape(shape) if shape else array
    return {"dtype": dtype, "shape": list(array.shape), "crc32": f"{zlib.crc32(array.tobytes()):08x}"}


def file_digest(path):
    return digest(np.frombuffer(path.read_bytes(), np.uint8), "uint8")


def rows_of(tmp_path, **source):
    return lines("cat", pipeline(tmp_path / "p.json", {**source, "path": str(source["path"])}))


def coco_pictures(name):
    path = needs(DATA / "coco") / "annotations" / name
    whole = json.loads(path.read_text())
    notes = [
        [note for note in whole["annotations"] if note["image_id"] == image["id"]]
        for image in whole["images"]
    ]
    return path, list(zip(whole["images"], notes, strict=True))


def object_columns(objects):
    return {
        "bbox": digest([each["bbox"] for each in objects], "float32", (-1, 4)),
        "category_id": digest([each["category_id"] for each in objects], "int32"),
        "iscrowd": digest([each["iscrowd"] for each in objects], "int32"),
    }


def coco_row(image, **columns):
    picture = file_digest(DATA / "coco/train" / image["file_name"])
    return {"image": picture, "file_name": image["file_name"], "image_id": image["id"], **columns}


def test_coco_detection_from_its_folder_or_its_file():
    path, pictures = coco_pictures("train.json")
    assert (len(pictures), sum(len(notes) for _, notes in pictures)) == (6, 8)
    expected = [coco_row(image, **object_columns(notes)) for image, notes in pictures]
    assert lines("cat", DATA / "coco") == lines("cat", path) == expected


def test_coco_key_points():
    path, pictures = coco_pictures("key_point.json")
    assert lines("cat", path) == [
        coco_row(
            image,
            keypoints=digest([note["keypoints"] for note in notes], "float32", (-1, 17, 3)),
            num_keypoints=digest([note["num_keypoints"] for note in notes], "int32"),
            **object_columns(notes),
        )
        for image, notes in pictures
    ]


def test_coco_panoptic_segments():
    path, pictures = coco_pictures("panoptic.json")
    assert lines("cat", path) == [
        coco_row(
            image,
            area=digest([segment["area"] for segment in note["segments_info"]], "float32"),
            **object_columns(note["segments_info"]),
        )
        for image, (note,) in pictures
    ]


def test_coco_captions():
    path, pictures = coco_pictures("captions.json")
    assert lines("cat", path) == [
        coco_row(image, captions=[n["caption"] for n in notes]) for image, notes in pictures
    ]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("invalid", "not valid JSON"),
        ("lack_of_images", 'no "images"'),
        ("invalid_category_id", "which no category has"),
    ],
)
def test_bad_coco_files_are_named(name, words):
    assert words in failure("cat", needs(DATA / "coco") / "annotations" / f"{name}.json")


def small_coco(root, annotations, ids=(7, 3)):
    (root / "annotations").mkdir()
    (root / "val2017").mkdir()
    for number in ids:
        (root / "val2017" / f"{number}é.JPG").write_bytes(bytes([number]))
    whole = {
        "images": [{"id": number, "file_name": f"{number}é.JPG"} for number in ids],
        "annotations": annotations,
        "categories": [{"id": 3, "name": "cat"}, {"id": 1, "name": "dog"}],
    }
    path = root / "annotations/instances_val2017.json"
    path.write_text(json.dumps(whole, indent=1), encoding="utf-8-sig")
    return path


def test_coco_keeps_a_picture_without_objects_and_survives_convert(tmp_path):
    note = {"image_id": 3.0, "category_id": 3, "bbox": [1, 2, 3, 4.5], "iscrowd": False}
    small_coco(tmp_path, [note])
    empty, full = rows = lines("cat", tmp_path, "--usage", "val")
    assert (empty["bbox"]["shape"], full["bbox"]) == ([0, 4], digest([[1, 2, 3, 4.5]], "float32"))
    assert lines("inspect", tmp_path, "--usage", "test", "--json")[0]["classes"] == ["", "dog", "", "cat"]
    run("convert", tmp_path, tmp_path / "out.mindrecord", "--usage", "val")
    assert lines("cat", tmp_path / "out.mindrecord") == rows


def test_coco_polygons_are_padded(tmp_path):
    note = {"image_id": 7, "category_id": 1, "segmentation": [[1, 2, 3, 4], [5, 6]]}
    crowd = {"image_id": 7, "category_id": 3, "iscrowd": 1, "segmentation": {"counts": [9, 8, 7]}}
    row = rows_of(tmp_path, path=small_coco(tmp_path, [note, crowd]), task="stuff")[0]
    assert row["segmentation"] == digest([[1, 2, 3, 4], [5, 6, -1, -1], [9, 8, 7, -1]], "float32")
    assert (row["category_id"], row["iscrowd"]) == (digest([1, 1, 3], "int32"), digest([0, 0, 1], "int32"))


def test_one_bad_coco_annotation_is_one_bad_row(tmp_path):
    path = small_coco(
        tmp_path, [{"image_id": 7, "category_id": 1, "bbox": [1, 2, 3]}, {"image_id": 9, "category_id": 1}]
    )
    result = run("cat", pipeline(tmp_path / "p.json", path, on_error="skip"))
    assert [json.loads(line)["image_id"] for line in result.stdout.splitlines()] == [3]
    assert '7é.JPG: row 0: an annotation lacks a "bbox"' in result.stderr
    assert "1 annotations are of images that it does not list" in result.stderr


def test_a_cut_off_coco_file_is_never_short(tmp_path):
    path = small_coco(tmp_path, [{"image_id": 7, "category_id": 1, "bbox": [1, 2, 3, 4]}])
    whole = path.read_bytes()
    for size in range(20, len(whole), 17):
        path.write_bytes(whole[:size])
        assert "not valid JSON" in failure("cat", path) or "is not a list" in failure("cat", path)


def test_voc_detection():
    root = needs(DATA / "voc")
    classes = lines("inspect", root, "--json")[0]["classes"]
    names = {
        name.text
        for path in root.glob("Annotations/[0-9]*")
        for name in ElementTree.parse(path).iterfind("object/name")
    }
    assert classes == sorted(names)
    expected = []
    for name in (root / "ImageSets/Main/train.txt").read_text().split():
        objects = ElementTree.parse(root / f"Annotations/{name}.xml").findall("object")
        corners = [
            [float(each.findtext(f"bndbox/{key}")) for key in ("xmin", "ymin", "xmax", "ymax")]
            for each in objects
        ]
        expected.append(
            {
                "image": file_digest(root / f"JPEGImages/{name}.jpg"),
                "file_name": f"{name}.jpg",
                "bbox": digest([[x, y, right - x, bottom - y] for x, y, right, bottom in corners], "float32"),
                "label": digest([classes.index(each.findtext("name")) for each in objects], "int32"),
                "difficult": digest([int(each.findtext("difficult", 0)) for each in objects], "int32"),
                "truncate": digest([int(each.findtext("truncated", 0)) for each in objects], "int32"),
            }
        )
    assert len(expected) == 9
    assert lines("cat", root) == expected


def test_voc_segmentation(tmp_path):
    root = needs(DATA / "voc")
    names = (root / "ImageSets/Segmentation/train.txt").read_text().split()
    targets = [row["target"] for row in rows_of(tmp_path, path=root, task="segmentation")]
    assert len(names) == 10
    assert targets == [file_digest(root / f"SegmentationClass/{name}.png") for name in names]


@pytest.mark.parametrize(
    ("usage", "words"),
    [
        ("invalidxml", "not valid XML"),
        ("xmlinvalidbbox", "object 1: its box is 100 by -1"),
        ("xmlnotexist", "4176.xml"),
    ],
)
def test_bad_voc_annotations_are_named(usage, words):
    assert words in failure("cat", needs(DATA / "voc"), "--usage", usage)


def test_an_empty_voc_list_is_refused(tmp_path):
    for folder in ("JPEGImages", "Annotations", "ImageSets/Main"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "ImageSets/Main/train.txt").write_text("\n")
    assert "train.txt: it lists no picture" in failure("cat", tmp_path)


def test_a_voc_part_is_not_its_object(tmp_path):
    for folder in ("JPEGImages", "Annotations", "ImageSets/Main"):
        (tmp_path / folder).mkdir(parents=True)
    box = "<bndbox><xmin>{}</xmin><ymin> 0 </ymin><xmax>10.5</xmax><ymax>020</ymax></bndbox>"
    part = f"<part><name>hand</name>{box.format(5)}</part>"
    (tmp_path / "Annotations/a.xml").write_text(
        f"<annotation><object><name>cat &amp; dog</name>{box.format(1)}{part}</object></annotation>"
    )
    (tmp_path / "Annotations/b.xml").write_text("<annotation/>")
    for name in ("a.JPG", "b.png"):
        (tmp_path / "JPEGImages" / name).write_bytes(b"x")
    (tmp_path / "ImageSets/Main/train.txt").write_bytes(b"\xef\xbb\xbfa \r\n\r\nb")
    first, second = lines("cat", tmp_path)
    assert (first["bbox"], second["bbox"]["shape"]) == (digest([[1, 0, 9.5, 20]], "float32"), [0, 4])
    assert lines("inspect", tmp_path, "--json")[0]["classes"] == ["cat & dog"]


@pytest.mark.parametrize(
    ("usage", "rows"), [("train", [0, 3]), ("valid", [1]), ("test", [2]), ("all", [0, 1, 2, 3])]
)
def test_celeba(usage, rows):
    root = needs(DATA / "celeba")
    table = [line.split() for line in (root / "list_attr_celeba.txt").read_text().splitlines()[2:]]
    assert lines("cat", root, "--usage", usage) == [
        {
            "image": file_digest(root / name),
            "file_name": name,
            "attr": digest([word == "1" for word in words], "int32"),
        }
        for name, *words in (table[row] for row in rows)
    ]


def test_celeba_checks_its_lines_and_their_count(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"x")
    (tmp_path / "list_attr_celeba.txt").write_text("2\nBald Young\na.jpg -1 1\na.jpg 1\n")
    assert "row 1: line 4 of list_attr_celeba.txt should have 2 attributes" in failure("cat", tmp_path)
    (tmp_path / "list_attr_celeba.txt").write_text("2\nBald Young\na.jpg -1 1\n")
    assert 'says "2", but it lists 1' in failure("cat", tmp_path)
    (tmp_path / "list_attr_celeba.txt").write_bytes(b"1\r\n\r\nBald Young\r \t\n a.jpg 1 ")
    messages = run("cat", tmp_path, status=1).stderr
    assert "list_eval_partition.txt is missing" in messages and "row 0: line 5 of" in messages


@pytest.mark.parametrize("name", ["cpp.json", "cpp2.json", "test.manifest", "test5trainimgs.json"])
@pytest.mark.parametrize("usage", ["train", "all"])
def test_manifests(tmp_path, name, usage):
    path = needs(DATA / "manifest") / name
    entries = [json.loads(line) for line in path.read_text().splitlines() if line]
    classes = sorted({note["name"] for entry in entries for note in entry["annotation"]})
    entries = [entry for entry in entries if usage in ("all", entry["usage"].lower())]
    labels = [[classes.index(note["name"]) for note in entry["annotation"]] for entry in entries]
    is_single = all(len(each) == 1 for each in labels)
    prefix = entries[0]["source"].partition("testManifestData/")
    rows = rows_of(tmp_path, path=path, usage=usage, strip_prefix="".join(prefix[:2]))
    assert [row["label"] for row in rows] == [
        each[0] if is_single else digest(each, "int32") for each in labels
    ]
    pictures = [path.parent / entry["source"].partition("testManifestData/")[2] for entry in entries]
    assert [row["image"] for row in rows] == list(map(file_digest, pictures))


def test_bad_manifests_are_named(tmp_path):
    root = needs(DATA / "manifest")
    assert 'line 1: it lacks a "usage"' in failure("cat", root / "invalidNoUsage.manifest")
    source = {
        "path": str(root / "invalidNoSource.manifest"),
        "strip_prefix": "../data/dataset/testManifestData/",
    }
    assert 'row 1: line 2 of the manifest lacks a "source"' in failure(
        "cat", pipeline(tmp_path / "p.json", source)
    )


def test_a_sources_other_paths_start_at_the_pipeline_file(tmp_path):
    path = small_coco(tmp_path, [])
    (tmp_path / "val2017").rename(tmp_path / "elsewhere")
    assert '"image_dir"' in failure("cat", path)
    assert [row["image_id"] for row in rows_of(tmp_path, path=path, image_dir="elsewhere")] == [7, 3]


def test_coco_counts_key_points_where_the_file_does_not(tmp_path):
    note = {"image_id": 7, "category_id": 1, "bbox": [0, 0, 1, 1], "keypoints": [4, 4, 2, 0, 0, 0, 5, 5, 1]}
    small_coco(tmp_path, [note])
    assert lines("cat", tmp_path, "--usage", "val")[0]["num_keypoints"] == digest([2], "int32")


def test_coco_does_not_take_training_pictures_for_their_namesakes(tmp_path):
    small_coco(tmp_path, [], ids=[7])
    (tmp_path / "val2017").rename(tmp_path / "train")
    assert len(lines("cat", tmp_path, "--usage", "val")) == 1
    (tmp_path / "valid").mkdir()
    (tmp_path / "valid/7é.JPG").write_bytes(b"another")
    assert '"image_dir"' in failure("cat", tmp_path, "--usage", "val")
