"""A user of batches on the simulated GPU, as PyTorch is on a real one. NumPy reads the DLPack structs."""

import ctypes
import functools

import numpy as np
from loader_gpu import SIMULATOR

NON_BLOCKING, DEVICE_TO_HOST, DLPACK_CPU = 1, 2, 1

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@functools.cache
def runtime():
    """Call it before importing PyTorch, or the plug-in would bind to that one's CUDA runtime."""
    library = ctypes.CDLL(str(SIMULATOR / "libheadrace_cuda.so"))
    library.simulated_cuda_allocations.restype = ctypes.c_size_t
    return library


class Head(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("device_type", ctypes.c_int32))


class Stream:
    """Its copies run only when something waits for them."""

    def __init__(self):
        self.handle = ctypes.c_void_p()
        assert runtime().cudaStreamCreateWithFlags(ctypes.byref(self.handle), NON_BLOCKING) == 0
        self.pinned = []

    def queue_copy(self, array):
        """Returns the address on the GPU, and an array that has the values after finish()."""
        capsule = array.__dlpack__(stream=self.handle.value)
        head = Head.from_address(pointer_in(capsule, b"dltensor"))
        address, head.device_type = head.data, DLPACK_CPU
        layout = np.from_dlpack(Lender(capsule))
        assert layout.flags.c_contiguous
        host, size = ctypes.c_void_p(), ctypes.c_size_t(layout.nbytes)
        assert runtime().cudaHostAlloc(ctypes.byref(host), size, 0) == 0
        assert (
            runtime().cudaMemcpyAsync(host, ctypes.c_void_p(address), size, DEVICE_TO_HOST, self.handle) == 0
        )
        self.pinned.append(host)
        return address, np.ndarray(
            layout.shape, layout.dtype, (ctypes.c_char * size.value).from_address(host.value)
        )

    def finish(self):
        assert runtime().cudaStreamSynchronize(self.handle) == 0


class Lender:
    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack__(self, **options):
        return self.capsule
