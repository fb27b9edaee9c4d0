"""The two halves of the migration page's swap."""

import re

import binding  # noqa: F401 - puts the package on the path
import torch
from command import ROOT
from PIL import Image


def test_both_give_the_same_batch_of_plain_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, colour in [("cat", (250, 10, 90)), ("dog", (0, 128, 255))]:
        (tmp_path / "photos" / name).mkdir(parents=True)
        Image.new("RGB", (300, 260), colour).save(tmp_path / "photos" / name / "a.png")

    def batch_of(code):
        names = {"MEAN": [0.485, 0.456, 0.406], "STD": [0.229, 0.224, 0.225]}
        exec(code.replace("num_workers=8", "num_workers=0"), names)
        ((images, labels),) = names["loader"]
        return images[labels.argsort()], labels.sort().values

    theirs, ours = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/migration.md").read_text(), re.M | re.S)
    torch.testing.assert_close(batch_of(ours), batch_of(theirs))
