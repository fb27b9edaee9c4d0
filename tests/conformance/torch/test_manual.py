"""The pages of the manual that have blocks which need PyTorch."""

import pytest
from manual import PAGES, TUTORIALS, blocks_of
from manual_names import run_python, runnable_python
from manual_tutorial import follow

NEEDING_TORCH = [page for page in PAGES if any(block.needs == "torch" for block in blocks_of(page))]


@pytest.mark.parametrize("page", NEEDING_TORCH, ids=lambda page: page.name)
def test_a_page(page, tmp_path):
    if page in TUTORIALS:
        follow(page, tmp_path, modules=["torch"])
        return
    blocks = runnable_python(page, modules=["torch"])
    last = max(block.line for block in blocks if block.needs)
    run_python(page, [block for block in blocks if block.line <= last], tmp_path)
