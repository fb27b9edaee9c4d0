import numpy as np
import pytest
from binding import hr

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def network():
    return hr.nn.Sequential(hr.nn.BatchNorm(), hr.nn.Dense(2)).build(X)


def test_saving_and_loading(tmp_path):
    first, second = network(), network()
    first(X)
    hr.save_weights(tmp_path / "a.ckpt", first.state_dict(), rename={"1": "head"})
    assert hr.load_weights(tmp_path / "a.ckpt")["0.moving_mean"] == pytest.approx([0.15, 0.25, 0.35])
    with pytest.raises(hr.DataError, match="2 missing, 0 misshapen, 2 extra"):
        second.load_weights(tmp_path / "a.ckpt")
    with pytest.warns(hr.DataWarning, match="MindSpore's"):
        second.load_weights(tmp_path / "a.ckpt", rename={"head": "1"})
    np.testing.assert_equal(second.state_dict(), first.state_dict())
    with pytest.raises(hr.ExistsError):
        hr.save_weights(tmp_path / "a.ckpt", {})


def test_freezing():
    net = network()
    net[0].freeze()
    net(X)
    assert list(net.parameters()) == ["1.weight", "1.bias"]
    assert net.state_dict()["0.running_mean"].tolist() == [0, 0, 0]


def test_a_tensor_cannot_take_the_name_of_the_metadata(tmp_path):
    with pytest.raises(hr.Error, match='can be named "__metadata__"'):
        hr.save_weights(tmp_path / "w.safetensors", {"__metadata__": np.ones(2, np.float32)})
    assert not list(tmp_path.iterdir())
