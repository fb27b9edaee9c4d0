import numpy as np
import pytest
from binding import hr


def test_an_axis_whose_table_would_take_gigabytes_is_refused():
    with pytest.raises(hr.Error, match="an axis of 1073741824 is longer than the 16777216"):
        hr.ops.resize_bilinear(np.zeros((1, 1, 2, 2), "float32"), [2**30, 2])
