#include "gpu_memory.h"

#include <stdlib.h>

/* DLPack's DLManagedTensor, whose layout is fixed, with its small structs written out. */
typedef struct managed_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, type_bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *manager;
    void (*deleter)(struct managed_tensor *self);
} managed_tensor;

enum { DLPACK_CUDA = 2 };
enum { DLPACK_INT = 0, DLPACK_UINT = 1, DLPACK_FLOAT = 2, DLPACK_BFLOAT = 4, DLPACK_BOOL = 6 };

static const uint8_t type_codes[] = {
    [HR_BOOL] = DLPACK_BOOL, [HR_I8] = DLPACK_INT,    [HR_U8] = DLPACK_UINT,     [HR_I16] = DLPACK_INT,
    [HR_U16] = DLPACK_UINT,  [HR_I32] = DLPACK_INT,   [HR_U32] = DLPACK_UINT,    [HR_I64] = DLPACK_INT,
    [HR_U64] = DLPACK_UINT,  [HR_F16] = DLPACK_FLOAT, [HR_BF16] = DLPACK_BFLOAT, [HR_F32] = DLPACK_FLOAT,
    [HR_F64] = DLPACK_FLOAT,
};

/* A consumer renames the capsule when it takes the tensor over. */
static const char unused_capsule[] = "dltensor";

typedef struct {
    managed_tensor tensor;
    int64_t shape[HR_MAX_RANK], strides[HR_MAX_RANK];
} loan;

typedef struct {
    PyObject ob_base;
    PyObject *row;
    size_t column;
    unsigned generation;
} gpu_memory;

/* On any thread, with or without the GIL. */
static void end_loan(managed_tensor *tensor) {
    PyGILState_STATE state;
    if (enter_python(&state)) {
        Py_DECREF((PyObject *)tensor->manager);
        leave_python(state);
    }
    free(tensor);
}

static void end_unused_loan(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, unused_capsule)) end_loan(PyCapsule_GetPointer(capsule, unused_capsule));
}

static hr_row *row_of(const gpu_memory *self) {
    return PyCapsule_GetPointer(self->row, NULL);
}

static PyObject *make_loan(gpu_memory *self) {
    loan *made = malloc(sizeof *made);
    if (!made) return PyErr_NoMemory();
    const hr_tensor *value = hr_row_at(row_of(self), self->column);
    made->tensor = (managed_tensor){.data = value->data,
                                    .device_type = DLPACK_CUDA,
                                    .device_id = hr_row_gpu(row_of(self)),
                                    .rank = value->shape.rank,
                                    .type_code = type_codes[value->dtype],
                                    .type_bits = (uint8_t)(8 * hr_dtype_size(value->dtype)),
                                    .lanes = 1,
                                    .shape = made->shape,
                                    .strides = made->strides,
                                    .manager = Py_NewRef(self->row),
                                    .deleter = end_loan};
    int64_t stride = 1;
    for (int axis = value->shape.rank - 1; axis >= 0; axis--) {
        made->shape[axis] = value->shape.dims[axis];
        made->strides[axis] = stride;
        stride *= value->shape.dims[axis];
    }
    PyObject *capsule = PyCapsule_New(&made->tensor, unused_capsule, end_unused_loan);
    if (!capsule) end_loan(&made->tensor);
    return capsule;
}

/* Takes the cudaStream_t that will use it as a number, or None. */
static PyObject *gpu_memory_lend(gpu_memory *self, PyObject *stream) {
    if (self->generation != process_generation())
        return PyErr_Format(PyExc_BufferError,
                            "this batch was made before a fork, and CUDA does not survive one");
    if (stream == Py_None) return make_loan(self);
    void *handle = PyLong_AsVoidPtr(stream);
    if (PyErr_Occurred()) return NULL;
    hr_error err;
    hr_status status = hr_row_use_on_stream(row_of(self), handle, &err);
    return status == HR_OK ? make_loan(self) : raise_failure(status, &err);
}

static PyObject *gpu_memory_gpu(gpu_memory *self, PyObject *unused) {
    (void)unused;
    return PyLong_FromLong(hr_row_gpu(row_of(self)));
}

static void gpu_memory_dealloc(gpu_memory *self) {
    Py_XDECREF(self->row);
    free_instance(self);
}

static PyMethodDef methods[] = {METHOD(gpu_memory, lend, METH_O), METHOD(gpu_memory, gpu, METH_NOARGS), {0}};

static PyType_Slot slots[] = {{Py_tp_methods, methods}, {Py_tp_dealloc, gpu_memory_dealloc}, {0}};

static PyType_Spec spec = {"headrace._native.GpuMemory", sizeof(gpu_memory), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

PyObject *lend_gpu_memory(PyObject *row, size_t column) {
    static PyTypeObject *type; /* kept for the life of the process */
    if (!type) type = (PyTypeObject *)PyType_FromSpec(&spec);
    gpu_memory *self = type ? (gpu_memory *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) return NULL;
    self->row = Py_NewRef(row);
    self->column = column;
    self->generation = process_generation();
    return (PyObject *)self;
}
