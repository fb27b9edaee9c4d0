"""The ImageNet training recipe with RandAugment, from a folder of photos."""

from pathlib import Path
from typing import Any

from bench import recipes
from bench.duel import Duel, Rival


def pipeline(folder: Path) -> dict[str, Any]:
    return {"source": {"op": "image_folder", "path": str(folder)}, "stages": recipes.photo_stages(DUEL.name)}


DUEL = Duel(
    name=recipes.RAND_AUGMENT,
    title="The training recipe with RandAugment after the flip: 2 operations at magnitude 9.",
    pipeline=pipeline,
    rival=Rival("PyTorch DataLoader", "torch_loader", "torch"),
    ratio=3,
    needs_photos=True,
    data="photos",
)
