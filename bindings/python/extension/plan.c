/* Compiling a graph, and running the plan. */
#include "graph.h"

typedef struct {
    PyObject ob_base;
    hr_plan *handle;
    device *device;
    graph *graph; /* for what that keeps */
} plan;

static PyObject *plan_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    graph *source;
    device *owner;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "O!O!O&", graph_type, &source, device_type, &owner, parse_arguments,
                          &options))
        return NULL;
    plan *self = graph_is_open(source) ? (plan *)PyType_GenericAlloc(type, 0) : NULL;
    device_call call;
    if (self && device_begin_call(owner, &call)) {
        hr_graph *taken = source->handle;
        source->handle = NULL;
        hr_error err;
        hr_status status = hr_graph_compile(taken, owner->handle, options, &self->handle, &err);
        device_end_call(&call);
        self->device = (device *)Py_NewRef((PyObject *)owner);
        self->graph = (graph *)Py_NewRef((PyObject *)source);
        if (status != HR_OK && !PyErr_Occurred()) raise_failure(status, &err);
    }
    free_arguments(options);
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static void plan_dealloc(plan *self) {
    hr_plan_free(self->handle);
    Py_XDECREF((PyObject *)self->graph);
    Py_XDECREF((PyObject *)self->device);
    free_instance(self);
}

static PyObject *copy_outputs(const hr_plan *handle) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && hr_plan_output(handle, i); i++) {
        PyObject *value = copy_of_value(hr_plan_output(handle, i));
        if (!value || PyList_Append(list, value) != 0) Py_CLEAR(list);
        Py_XDECREF(value);
    }
    return list;
}

static PyObject *run_on(plan *self, const hr_tensor *inputs, size_t count) {
    device_call call;
    if (!device_begin_call(self->device, &call)) return NULL;
    hr_error err;
    hr_status status = hr_plan_run(self->handle, inputs, count, &err);
    pthread_mutex_lock(&self->device->lock); /* once more, so that the outputs last until they are copied */
    device_end_call(&call);
    if (status != HR_OK && !PyErr_Occurred()) raise_failure(status, &err);
    PyObject *outputs = PyErr_Occurred() ? NULL : copy_outputs(self->handle);
    pthread_mutex_unlock(&self->device->lock);
    return outputs;
}

static PyObject *plan_run(plan *self, PyObject *values) {
    Py_ssize_t count = PyList_Size(values);
    if (count < 0) return NULL;
    hr_tensor *inputs;
    PyObject *keepers = borrow_values(values, (size_t)count, &inputs);
    PyObject *outputs = keepers ? run_on(self, inputs, (size_t)count) : NULL;
    Py_XDECREF(keepers);
    PyMem_Free(inputs);
    return outputs;
}

static PyObject *plan_text(plan *self, PyObject *unused) {
    (void)unused;
    return text_of(hr_plan_text(self->handle));
}

static PyObject *plan_memory_size(plan *self, PyObject *unused) {
    (void)unused;
    return PyLong_FromSize_t(hr_plan_memory_size(self->handle));
}

static PyMethodDef methods[] = {
    METHOD(plan, run, METH_O), METHOD(plan, text, METH_NOARGS), METHOD(plan, memory_size, METH_NOARGS), {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, plan_new}, {Py_tp_dealloc, plan_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec plan_spec = {"headrace._native.Plan", sizeof(plan), 0, Py_TPFLAGS_DEFAULT, slots};
