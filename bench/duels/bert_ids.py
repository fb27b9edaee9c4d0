"""English text to BERT's ids. Headrace has no cache of words, so a later epoch costs what the first does."""

import shutil
import textwrap
from pathlib import Path
from typing import Any

from bench.duel import Duel, Rival

TEXT = "passages.txt"
VOCABULARY = "vocab.txt"
PASSAGE_CHARACTERS = 450  # some 110 tokens; on shorter rows the peer would lose more to Python
MAX_LENGTH = 512
BATCH = 256


def write_data(photos: Path, folder: Path) -> None:
    source = photos.parent / "text"
    if not source.is_dir():
        raise SystemExit(f"the bert case needs {source}; set HEADRACE_TEST_DATA to a folder that holds text/")
    files = [source / "tinyshakespeare.txt", *sorted(source.glob("sentiment/*.txt"))]
    words = " ".join(word for file in files for word in file.read_text().split())
    (folder / TEXT).write_text("\n".join(textwrap.wrap(words, PASSAGE_CHARACTERS)) + "\n")
    shutil.copy(source / "bert-base-uncased-vocab.txt", folder / VOCABULARY)


def pipeline(folder: Path) -> dict[str, Any]:
    tokenizer = {
        "op": "bert_tokenizer",
        "vocab": str(folder / VOCABULARY),
        "lower_case": True,
        "out_type": "int",
        "max_length": MAX_LENGTH,
    }
    return {
        "source": {"op": "text_file", "path": str(folder / TEXT)},
        "stages": [
            {"op": "map", "column": "text", "transforms": [tokenizer]},
            {"op": "padded_batch", "size": BATCH},
        ],
    }


DUEL = Duel(
    name="bert",
    title="Passages of Shakespeare and of reviews to the ids of bert-base-uncased, batch 256.",
    pipeline=pipeline,
    rival=Rival(
        "tokenizers", "tokenizers_bert", "text", note="has the text in memory, and neither pads nor stacks"
    ),
    ratio=2,
    write_data=write_data,
)
