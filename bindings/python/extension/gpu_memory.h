/* A column on the GPU, which other libraries take through DLPack. */
#ifndef HEADRACE_GPU_MEMORY_H
#define HEADRACE_GPU_MEMORY_H

#include "native.h"

/* `row` is the capsule that owns the row. */
PyObject *lend_gpu_memory(PyObject *row, size_t column);

#endif
