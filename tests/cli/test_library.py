"""The library as another program meets it."""

import re
import subprocess

import numpy as np
from command import BUILD, FASHION_MNIST, ROOT, needs
from samples import mnist_folder

QUICK_START = BUILD / "examples" / "quick_start"


def symbols(library, *flags):
    """The names that a library defines for others, less those that a sanitizer adds."""
    listing = subprocess.check_output(
        ["nm", "--defined-only", "--extern-only", *flags, BUILD / library], text=True
    )
    return {
        name for name in re.findall(r"^\w+ \w (\S+)$", listing, re.M) if not name.startswith("__odr_asan")
    }


def test_the_shared_library_exports_exactly_what_the_headers_declare():
    headers = "".join(header.read_text() for header in (ROOT / "include" / "headrace").glob("*.h"))
    assert symbols("libheadrace.so", "--dynamic") == set(re.findall(r"^HR_API [^(]*?(\w+)\(", headers, re.M))


def test_the_static_library_defines_only_prefixed_names():
    assert {name if not name.startswith("hr_") else "hr_" for name in symbols("libheadrace.a")} == {"hr_"}


def test_the_quick_start_on_generated_digits(tmp_path):
    mnist_folder(tmp_path, np.full((70, 28, 28), 255, np.uint8), [3] * 70)
    # (1 - 0.1307) / 0.3081
    assert (
        subprocess.check_output([QUICK_START, tmp_path]) == b"first label 3, first pixel 2.8215\n70 samples\n"
    )


def test_the_quick_start_on_fashion_mnist():
    printed = subprocess.check_output([QUICK_START, needs(FASHION_MNIST)])
    assert printed == b"first label 9, first pixel -0.4242\n60000 samples\n"


def test_the_example_of_an_optimizer_finds_the_slope():
    assert subprocess.check_output([BUILD / "examples" / "fit_line"], text=True) == "the slope is 3.00\n"
