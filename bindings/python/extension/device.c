#include "graph.h"

PyTypeObject *device_type;

static PyObject *device_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "O&", parse_arguments, &options)) return NULL;
    hr_device *handle;
    hr_error err;
    hr_status status = hr_device_open(options, &handle, &err);
    free_arguments(options);
    if (status != HR_OK) return raise_failure(status, &err);
    device *self = (device *)PyType_GenericAlloc(type, 0);
    if (!self) {
        hr_device_free(handle);
        return NULL;
    }
    self->handle = handle;
    self->generation = process_generation();
    self->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return (PyObject *)self;
}

static void device_dealloc(device *self) {
    if (self->generation == process_generation()) hr_device_free(self->handle);
    free_instance(self);
}

bool device_begin_call(device *self, device_call *call) {
    call->device = self;
    if (!self) return true;
    if (self->generation != process_generation()) {
        PyErr_SetString(PyExc_RuntimeError,
                        "this device was opened before a fork; open a new one in the child");
        return false;
    }
    call->thread = PyEval_SaveThread();
    pthread_mutex_lock(&self->lock);
    return true;
}

void device_end_call(const device_call *call) {
    if (!call->device) return;
    pthread_mutex_unlock(&call->device->lock);
    PyEval_RestoreThread(call->thread);
}

static PyType_Slot slots[] = {{Py_tp_new, device_new}, {Py_tp_dealloc, device_dealloc}, {0}};

PyType_Spec device_spec = {"headrace._native.Device", sizeof(device), 0, Py_TPFLAGS_DEFAULT, slots};
