"""With "on_error": "skip", a lack of memory skips no row, and a failed read skips none in silence."""

import pytest
from command import pipeline, run, transforms
from faults import READ_FAULTS, sweep
from PIL import ExifTags, Image
from samples import encode, scene, write_files

TURNED = Image.Exif()
TURNED[ExifTags.Base.Orientation] = 6
FILES = {
    "a/baseline.jpg": encode(scene(200, 300), "JPEG"),
    "a/grey.jpg": encode(scene(64, 48)[..., 0], "JPEG"),
    "b/progressive.jpg": encode(scene(70, 90), "JPEG", progressive=True),
    "b/turned é.png": encode(scene(40, 30), exif=TURNED),
    "b/still.webp": encode(scene(40, 40), "WEBP"),
    "b/still.gif": encode(scene(40, 40), "GIF"),
}


@pytest.mark.parametrize("source", ["set.mindrecord", "photos"])
@pytest.mark.parametrize("fault", READ_FAULTS)
def test_rows_are_right_or_reported(tmp_path, fault, source):
    run("convert", write_files(tmp_path / "photos", FILES), tmp_path / "set.mindrecord", "--shards", 2)
    crop = transforms("decode", {"op": "random_resized_crop", "size": 16})
    path = pipeline(tmp_path / "p.json", source, crop, on_error="skip", max_bad_share=1)
    args = ["cat", path, "--threads", 2]
    wanted = run(*args).stdout.splitlines()
    assert len(wanted) == len(FILES)

    def check(trial):
        printed = trial.stdout.splitlines()
        skipped = [line for line in trial.stderr.splitlines() if "warning: skipped" in line]
        assert printed == [line for line in wanted if line in printed], "the rows are wrong"
        assert all("Input/output error" in line for line in skipped), "a good row is skipped"
        assert trial.status != 0 or len(printed) + len(skipped) == len(wanted), "rows are missing"

    sweep(tmp_path, args, fault, check, sample=12)
