"""Hugging Face's tokenizers: the compiled tokenizer's batch call, whose results are not even read."""

from collections.abc import Iterator, Sized
from itertools import cycle
from pathlib import Path

import tokenizers
from huggingface_hub import hf_hub_download

from bench.duels.bert_ids import BATCH, MAX_LENGTH, TEXT
from bench.peers.timing import Job, serve


def batches(job: Job) -> Iterator[Sized]:
    tokenizers.set_max_threads(job.threads)
    tokenizer = tokenizers.Tokenizer.from_file(
        hf_hub_download("google-bert/bert-base-uncased", "tokenizer.json")
    )
    tokenizer.truncation = tokenizers.Truncation(MAX_LENGTH)
    compiled = tokenizer.compile()
    passages = (Path(job.folder) / TEXT).read_text().splitlines()
    for batch in cycle(passages[start : start + BATCH] for start in range(0, len(passages), BATCH)):
        yield compiled.encode_batch(batch)


if __name__ == "__main__":
    serve(batches, tokenizers.__version__)
