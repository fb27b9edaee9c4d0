"""headrace.torch on the simulated GPU. PyTorch reads our DLPack structs, relabelled as the CPU's."""

import pytest
from binding import hr, script
from command import ROOT
from headrace.torch import DataLoader
from loader_gpu import SIMULATOR, needs_gpu, needs_simulator
from samples import photo_folder

pytestmark = [needs_gpu, needs_simulator]


def test_the_data_loader_gives_the_cpus_batches_and_fillers(tmp_path):
    code = """
        import os, sys, warnings
        os.environ["HEADRACE_PLUGINS"] = sys.argv[3]
        sys.path.insert(0, sys.argv[1])
        from simulated_consumer import DEVICE_TO_HOST, DLPACK_CPU, Head, ctypes, pointer_in, runtime
        cuda = runtime()
        import torch
        from headrace.torch import DataLoader

        from_dlpack, downloads = torch.from_dlpack, []

        def download(array):
            if array.__dlpack_device__()[0] == DLPACK_CPU:
                return from_dlpack(array)
            capsule = array.__dlpack__(stream=1, max_version=(1, 0))
            Head.from_address(pointer_in(capsule, b"dltensor")).device_type = DLPACK_CPU
            lent = from_dlpack(capsule)
            copy = torch.empty_like(lent)
            addresses = map(ctypes.c_void_p, (copy.data_ptr(), lent.data_ptr()))
            size = ctypes.c_size_t(copy.nbytes)
            assert not copy.nbytes or cuda.cudaMemcpy(*addresses, size, DEVICE_TO_HOST) == 0
            downloads.append(copy.dtype)
            return copy

        torch.from_dlpack = download
        warnings.filterwarnings("ignore", "a step has no row")
        steps = [hr.decode(), hr.random_resized_crop(16), hr.to_tensor(output_type="bfloat16")]
        rows = hr.image_folder(sys.argv[2]).map("image", *steps).project(["image", "label"])
        on_gpu = DataLoader(rows, 3, rank=0, world=3, pin_memory=True, device="cuda")
        torch.testing.assert_close(list(on_gpu), list(DataLoader(rows, 3, rank=0, world=3)), rtol=0, atol=0)
        assert on_gpu.is_filler and downloads == [torch.bfloat16, torch.int32] * 3
    """
    script(code, ROOT / "tests/support", photo_folder(tmp_path), SIMULATOR)


def test_a_dataset_cannot_go_to_the_gpu():
    with pytest.raises(hr.UnsupportedError, match='"device" cannot go with a Dataset'):
        DataLoader([1, 2, 3], device="cuda")
