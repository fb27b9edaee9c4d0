import mindspore.dataset
import pytest


@pytest.fixture(scope="session")
def mindspore_rows():
    """Reads a set with MindSpore, in order. Bytes come as bytes, and everything else as arrays."""

    def plain(value):
        return value.tobytes() if value.dtype.kind == "S" else value

    def read(path, columns=None):
        data = mindspore.dataset.MindDataset(
            str(path), columns_list=columns, shuffle=False, num_parallel_workers=1
        )
        rows = data.create_dict_iterator(output_numpy=True, num_epochs=1)
        return [{name: plain(value) for name, value in row.items()} for row in rows]

    return read
