import shutil
import socket

import torch
from python_examples import ROWS, train


def two_ranks():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    address = ["--master-addr", "127.0.0.1", "--master-port", port]
    return ["-m", "torch.distributed.run", "--nproc-per-node", 2, *address]


def test_a_run_that_stops_mid_epoch_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    def run(name, *args, launcher=()):
        return train("train_torch.py", "--checkpoint", tmp_path / name, *args, launcher=launcher)

    def weights(name):
        return torch.load(tmp_path / name)["model"]

    scores = run("unbroken", launcher=two_ranks())
    assert scores[1] > ROWS / 2
    assert run("resumed", "--stop-after", 30, launcher=two_ranks()) == scores[:1]
    assert torch.load(tmp_path / "resumed")["loader"]["taken"] == 9
    shutil.copy(tmp_path / "resumed", tmp_path / "alone")

    assert run("resumed", launcher=two_ranks()) == scores[1:]
    torch.testing.assert_close(weights("resumed"), weights("unbroken"), rtol=0, atol=0)
    run("alone")  # one rank adds the same gradients in another order
    torch.testing.assert_close(weights("alone"), weights("unbroken"), rtol=0, atol=1e-4)
