"""A Model under mpirun, against the same script in one process."""

import json
import sys

import pytest
from binding import ENVIRONMENT
from ranks import launch, needs_mpi

SCRIPT = """
import json, sys
import numpy as np
import headrace as hr
from headrace import nn

rank, world = hr.group()
rng = np.random.default_rng(0)
columns = {"image": rng.normal(size=(44, 5)).astype("f"), "label": rng.integers(0, 3, 44)}
columns["mask"] = rng.random(44) < 0.7
losses = []

class StopOnTheLastRank(hr.Callback):
    def on_step(self, report):
        losses.append(report.loss)
        return report.step < 20 or rank < world - 1

for row_is_batch in False, True:
    if row_is_batch:
        data = hr.from_arrays({name: x.reshape(4, 11, *x.shape[1:]) for name, x in columns.items()})
    else:
        data = hr.from_arrays(columns).shuffle().batch(7, pad=True)
    layers = nn.Dense(8, bias=False), nn.BatchNorm(), nn.Tanh(), nn.Dropout(rate=0.2), nn.Dense(3)
    keys = {"mask_column": "mask", "row_is_batch": row_is_batch}
    optimizer = hr.optim.momentum(learning_rate=0.02)
    model = hr.Model(nn.Sequential(*layers), "softmax_cross_entropy", optimizer, "f1", **keys)
    model.train(data, 9, callbacks=[StopOnTheLastRank()], out=sys.argv[1])
    losses += model.eval(data).values()
if rank == 0:
    print(json.dumps(losses))
"""


@needs_mpi
def test_two_ranks_track_one_and_stop_together(tmp_path):
    one, two = (
        json.loads(launch(ranks, sys.executable, "-c", SCRIPT, tmp_path / str(ranks), env=ENVIRONMENT)[0])
        for ranks in (1, 2)
    )
    assert len(one) == 2 * (20 + 3)
    assert two == pytest.approx(one, abs=1e-4)
