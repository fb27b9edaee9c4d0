import pytest
from gpu_pipelines import convert, picture_files
from samples import write_files


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {f"{i % 3}/{i:02}.jpg": file for i, file in enumerate(picture_files())}
    return write_files(tmp_path_factory.mktemp("pictures"), files)


@pytest.fixture(scope="module")
def records(folder, tmp_path_factory):
    return convert(folder, tmp_path_factory.mktemp("records"))
