"""The side of the inference benchmark that needs PyTorch's environment.

resnet_onnx.py export MODEL
resnet_onnx.py time MODEL BATCH THREADS SECONDS    as bench/inference.c, on ONNX Runtime
"""

import json
import statistics
import sys
import time

import numpy as np

WARM_UP_RUNS, LEAST_RUNS = 2, 3


def export(path: str) -> None:
    import timm
    import torch

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    names = {"input_names": ["image"], "output_names": ["logits"]}
    free = {"image": {0: "batch"}, "logits": {0: "batch"}}
    torch.onnx.export(
        model,
        (torch.zeros(1, 3, 224, 224),),
        path,
        dynamic_axes=free,
        dynamo=False,
        opset_version=17,
        **names,
    )


def time_runs(path: str, batch: int, threads: int, seconds: float) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = {"image": np.random.default_rng(0).uniform(-2, 2, (batch, 3, 224, 224)).astype(np.float32)}
    for _ in range(WARM_UP_RUNS):
        session.run(None, inputs)
    times: list[float] = []
    while len(times) < LEAST_RUNS or sum(times) < seconds:
        start = time.perf_counter()
        session.run(None, inputs)
        times.append(time.perf_counter() - start)
    print(json.dumps({"seconds": statistics.median(times), "least_seconds": min(times)}))


if __name__ == "__main__":
    if sys.argv[1] == "export":
        export(sys.argv[2])
    else:
        time_runs(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), float(sys.argv[5]))
