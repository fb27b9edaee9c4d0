"""Trains a recipe's model in PyTorch on ready tensors, until it is ended. It prints as `headrace train` does.

usage: python -m bench.peers.torch_training NAME FOLDER contiguous|channels_last THREADS LOG_EVERY
FOLDER holds recipe.json, weights.npz and batches.npz.
"""

import itertools
import json
import resource
import sys
from pathlib import Path

import numpy as np
import torch

from bench.peers.torch_models import MODELS, optimizer_of, step


def main() -> None:
    name, folder, layout, threads, log_every = sys.argv[1:]
    at_rest = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    torch.set_num_threads(int(threads))
    recipe = json.loads(Path(folder, "recipe.json").read_text())
    model = MODELS[name]()
    for key, weight in np.load(Path(folder, "weights.npz")).items():
        model.state_dict()[key].copy_(torch.from_numpy(weight))
    arrays = np.load(Path(folder, "batches.npz"))
    inputs, labels = list(torch.from_numpy(arrays["inputs"])), torch.from_numpy(arrays["labels"])
    if layout == "channels_last":
        model = model.to(memory_format=torch.channels_last)
        inputs = [batch.contiguous(memory_format=torch.channels_last) for batch in inputs]
    optimizer = optimizer_of(recipe, model)
    version = f"{torch.__version__}, {torch.backends.cpu.get_cpu_capability()}"
    for index in itertools.count():
        loss = step(recipe, model, optimizer, labels[index % len(inputs)], inputs[index % len(inputs)])
        if index == 0 or (index + 1) % int(log_every) == 0:
            line = {"step": index + 1, "loss": loss, "version": version, "megabytes_after_import": at_rest}
            print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
