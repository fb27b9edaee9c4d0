"""A small data set of each annotated kind, and some path patterns."""

import json

from fuzzing import joined

COCO, VOC, CELEBA, MANIFEST, CITATIONS, PATTERN = range(6)
THING = {"image_id": 1, "category_id": 2, "bbox": [1, 2, 3.5, 4], "iscrowd": True, "area": 14}
ANNOTATIONS_BY_TASK = [
    [THING, {**THING, "image_id": 7.0}],
    [{**THING, "segmentation": [[1, 2, 3, 4], [5, 6]]}, {**THING, "segmentation": {"counts": [1, 2]}}],
    [{**THING, "keypoints": [1, 2, 0, 3, 4, 1], "num_keypoints": 1}],
    [{"image_id": 1, "segments_info": [THING]}],
    [{"image_id": 1, "caption": "a cat"}],
]
XML = (
    b"<annotation><object><name> cat </name><difficult>1</difficult><truncated>0</truncated><bndbox>"
    b"<xmin>01</xmin><ymin>2.5</ymin><xmax>3</xmax><ymax>4</ymax></bndbox></object></annotation>"
)


def files():
    for task, annotations in enumerate(ANNOTATIONS_BY_TASK):
        images = [{"id": number, "file_name": "a.jpg"} for number in (3, 1)]
        whole = {"info": {}, "images": images, "annotations": annotations}
        yield COCO, bytes([task]) + json.dumps({**whole, "categories": [{"id": 2, "name": "cat"}]}).encode()
    yield VOC, joined(b"a\r\nb\n", XML)
    attributes = "2\nYoung Old\na.jpg  1 -1\nb.jpg 0 1\n"
    yield CELEBA, joined(attributes.encode(), b"a.jpg 0\nb.jpg 2\n")
    yield CELEBA, attributes.encode("utf-16")
    line = {"source": "x/a.jpg", "usage": "TRAIN", "annotation": [{"name": "cat"}, {"name": "dog"}]}
    yield MANIFEST, f"{json.dumps(line)}\n{json.dumps({**line, 'usage': 'eval'})}\n".encode()
    yield CITATIONS, joined(b"a\t0\t1\tx\nb\t1\t1\tx\nc\t0\t0\ty\n", b"a\tb\nb\ta\nc\tc\n")
    for pattern in b"{0..1}/a", b"{0,{1,0}}/[a-b]", b"*/{a}", b"{01..03}", b"{1..99999}{a,b}":
        yield PATTERN, pattern


def seeds():
    for parser, content in files():
        for limits in 0, 3:
            yield bytes([limits, parser]) + content
