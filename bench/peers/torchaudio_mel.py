"""torchaudio's mel spectrograms, in the fastest form that we found for it.

It decodes straight into one buffer and transforms a whole batch in a call, which beats smaller calls.
"""

import random
from collections.abc import Iterator, Sized

import soundfile
import torch
import torchaudio

from bench.duels import mel
from bench.peers.timing import Job, labelled_files, serve


def batches(job: Job) -> Iterator[Sized]:
    torch.set_num_threads(job.threads)
    torch.set_grad_enabled(False)
    transform = torchaudio.transforms.MelSpectrogram(**mel.MEL)
    files = labelled_files(job.folder)
    waveforms = torch.empty(mel.BATCH, mel.SECONDS * mel.RATE)
    while True:
        random.shuffle(files)
        for first in range(0, len(files), mel.BATCH):
            for row, (path, _) in zip(waveforms.numpy(), files[first : first + mel.BATCH], strict=True):
                soundfile.read(path, out=row, fill_value=0)
            yield transform(waveforms)


if __name__ == "__main__":
    serve(batches, torchaudio.__version__)
