"""The runtime library, natively and for Arm under QEMU, beside PyTorch. ./dev conformance builds both."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from command import ROOT

CACHE = Path(
    os.environ.get(
        "HEADRACE_CACHE", Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "headrace"
    )
)
QEMU = [
    "qemu-aarch64",
    "-cpu",
    "cortex-a53",
    "-L",
    "/usr/aarch64-linux-gnu",
    "-E",
    f"LD_LIBRARY_PATH={CACHE}/arm64/usr/lib/aarch64-linux-gnu",
]
BUILDS = {"runtime": [], "runtime-arm64": QEMU}


@pytest.mark.parametrize("build", BUILDS)
def test_it_is_small_and_needs_little(build):
    library = ROOT / "build" / build / "libheadrace_runtime.so"
    print(f"{build}: {library.stat().st_size:,} bytes")
    assert library.stat().st_size < 2_000_000
    dynamic = subprocess.run(["readelf", "-d", library], capture_output=True, text=True, check=True).stdout
    needed = {line.split("[")[1].split(".")[0] for line in dynamic.splitlines() if "(NEEDED)" in line}
    assert {name for name in needed if not name.startswith("ld-")} == {
        "libc",
        "libm",
        "libjansson",
        "libprotobuf-c",
    }


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("resnet18", {"zero_init_last": False}),
        ("mobilenetv2_050", {}),
        ("vit_tiny_patch16_224", {"img_size": 64, "depth": 2}),
    ],
)
def test_it_gives_what_pytorch_gives(build, name, options, tmp_path):
    torch.manual_seed(0)
    model = timm.create_model(name, num_classes=10, **options)
    x = torch.randn(2, 3, 64, 64)
    with torch.no_grad():
        for _ in range(20):  # for running statistics that keep the signal alive
            model(torch.randn(4, 3, 64, 64))
        want = model.eval()(x).numpy()
    torch.onnx.export(model, (x[:1],), tmp_path / "model.onnx", dynamo=False)
    x.numpy().tofile(tmp_path / "rows.bin")
    command = [
        *BUILDS[build],
        ROOT / "build" / build / "run_model",
        tmp_path / "model.onnx",
        tmp_path / "rows.bin",
    ]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert np.abs(want[0] - want[1]).max() > 1e-2
    np.testing.assert_allclose(np.loadtxt(printed.splitlines()), want, atol=1e-4)
