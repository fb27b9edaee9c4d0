"""Pictures, stages and comparisons for the tests of `--device cuda`."""

from command import lines, run, transforms
from loader_gpu import ENVIRONMENT
from PIL import Image
from samples import MEAN, STD, encode, scene

CUDA = ["--device", "cuda"]
CROP = [{"op": "random_resized_crop", "size": [20, 27]}, "random_horizontal_flip"]
NORMALIZE = {"op": "normalize", "mean": MEAN, "std": STD}
JITTER = {"op": "random_color_adjust", "brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1}
SMALL_RECIPE = transforms("decode", *CROP, NORMALIZE, "hwc_to_chw")
ROWS, NOT_FOR_GPU = 14, 2


def cast(dtype):
    return {"op": "type_cast", "dtype": dtype}


def erase(**parameters):
    return {"op": "random_erasing", "prob": 0.8, **parameters}


def batch(size, **parameters):
    return {"op": "batch", "size": size, **parameters}


def mix(op, **parameters):
    step = {"op": op, "num_classes": 3, **parameters}
    return {"op": "map", "columns": ["image", "label"], "transforms": [step]}


def picture_files():
    """Every subsampling and orientation; then a progressive JPEG and a PNG, which are for the CPU."""
    for i in range(ROWS - NOT_FOR_GPU):
        exif = Image.Exif()
        exif[0x0112] = 1 + i % 8
        picture = Image.fromarray(scene(50 + 3 * i, 90 - 2 * i, i)).convert("L" if i == 5 else "RGB")
        options = {"subsampling": i % 3, "optimize": i % 2 == 0, "restart_marker_blocks": 3 * (i % 4 == 1)}
        # Bytes after the end let a small picture afford an entry with several points a row.
        yield encode(picture, "JPEG", quality=90, exif=exif, **options).ljust(9000, b"\0")
    yield encode(scene(40, 50), "JPEG", progressive=True)
    yield encode(scene(45, 35))


def convert(source, out):
    run("convert", source, out / "set.mindrecord")
    return out / "set.mindrecord"


def assert_same_as_cpu(path, *flags, status=0):
    on_cpu = run("cat", path, *flags, status=status)
    on_gpu = run("cat", path, *flags, *CUDA, status=status, env=ENVIRONMENT)
    assert on_gpu.stdout == on_cpu.stdout
    assert sorted(on_gpu.stderr.splitlines()) == sorted(on_cpu.stderr.splitlines())
    return on_gpu


def routes(path):
    """Explains for longer and longer, until a batch has come out."""
    for seconds in 0.01, 0.2, 4, 60:
        (report,) = lines("explain", path, "--json", "--seconds", seconds, *CUDA, env=ENVIRONMENT)
        if report["outputs"] > 0:
            break
    return {column["name"]: column["cuda"] for column in report["plan"]["columns"]}


def assert_decoded_like_cpu(path, *flags):
    printed = assert_same_as_cpu(path, *flags)
    route = routes(path)["image"]
    assert route["route"] == "decoded" and route["by_gpu"] > 0
    return printed
