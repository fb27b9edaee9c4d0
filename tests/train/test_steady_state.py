"""What a step costs once a run is under way."""

import re
import subprocess

import pytest
from command import BUILD, run
from training import idx_folder, recipe, stages

COUNTER = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <unistd.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static long calls;
static void count(void) { if (gettid() == getpid()) calls++; }

void *malloc(size_t size) { return count(), __libc_malloc(size); }
void *calloc(size_t number, size_t size) { return count(), __libc_calloc(number, size); }
void *realloc(void *old, size_t size) { return count(), __libc_realloc(old, size); }
void *aligned_alloc(size_t alignment, size_t size) { return count(), __libc_memalign(alignment, size); }

__attribute__((destructor)) static void tell(void) { fprintf(stderr, "%ld allocations\n", calls); }
"""


def test_a_step_allocates_nothing(tmp_path):
    if re.search(r"^HEADRACE_SANITIZE:\w+=\w", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE):
        pytest.skip("a sanitizer has an allocator of its own")
    counter = tmp_path / "counter.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", counter], input=COUNTER, text=True, check=True
    )
    keys = {
        "pipeline": stages({"op": "repeat"}),
        "optimizer": {"op": "lamb"},
        "accumulate": 2,
        "clip_norm": 1,
    }
    path, data = recipe(tmp_path / "r.json", steps=1, **keys), idx_folder(tmp_path / "data")

    def allocations(steps):
        flags = ["--steps", steps, "--threads", 2, "--no-record"]  # recording allocates as seconds pass
        command = ["train", path, "--data", data, "--out", tmp_path / str(steps), *flags]
        return int(run(*command, env={"LD_PRELOAD": str(counter)}).stderr.split()[-2])

    few, many = allocations(100), allocations(900)
    assert few > 100 > abs(many - few)  # the pipeline's pool of batches may grow a little
