"""usage: python -m bench.gpu_training.peer JOB eager|compiled

PyTorch's ResNet-50 (channels last, bfloat16 autocast) on one synthetic batch.
"""

import json
import sys

from bench.gpu_loader.fed_training import resnet_step, synthetic_batch
from bench.gpu_loader.job import Job


def main(job: Job, mode: str) -> None:
    train, batch = resnet_step(job, compiled=mode == "compiled"), synthetic_batch(job)
    print(json.dumps({"samples_per_second": job.rate_of(lambda: train(*batch))}))


if __name__ == "__main__":
    main(Job.from_arguments(), sys.argv[2])
