/* Building a pipeline. Unlike in C, each step raises its own mistake. */
#include "native.h"

#include <string.h>

PyTypeObject *pipeline_type;

static PyObject *outcome(const pipeline *self) {
    hr_error err;
    hr_status status = hr_pipeline_status(self->handle, &err);
    if (PyErr_Occurred()) return NULL;
    return none_or_failure(status, &err);
}

static void adopt(pipeline *self, hr_pipeline *handle) {
    hr_observer observer = session_observer(self->session);
    hr_pipeline_free(self->handle);
    self->handle = handle;
    hr_pipeline_observe(handle, &observer);
}

static PyObject *pipeline_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    PyObject *owner;
    if (!PyArg_ParseTuple(args, "O!", session_type, &owner)) return NULL;
    pipeline *self = (pipeline *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->session = (session *)Py_NewRef(owner);
    adopt(self, hr_pipeline_new());
    return (PyObject *)self;
}

static void pipeline_dealloc(pipeline *self) {
    hr_pipeline_free(self->handle);
    Py_XDECREF((PyObject *)self->session);
    free_instance(self);
}

static PyObject *pipeline_load(pipeline *self, PyObject *args) {
    const char *path;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "yO&", &path, parse_arguments, &options)) return NULL;
    hr_pipeline *loaded;
    hr_error err;
    PyThreadState *thread = PyEval_SaveThread();
    hr_status status = hr_pipeline_load(path, options, &loaded, &err);
    PyEval_RestoreThread(thread);
    free_arguments(options);
    if (status != HR_OK) return raise_failure(status, &err);
    adopt(self, loaded);
    Py_RETURN_NONE;
}

static PyObject *add_named(pipeline *self, PyObject *args,
                           void (*add)(hr_pipeline *pipeline, const char *op, const hr_arg *args)) {
    const char *op;
    hr_arg *params;
    if (!PyArg_ParseTuple(args, "sO&", &op, parse_arguments, &params)) return NULL;
    PyThreadState *thread = PyEval_SaveThread(); /* a source may wait for an object store */
    add(self->handle, op, params);
    PyEval_RestoreThread(thread);
    free_arguments(params);
    return outcome(self);
}

static PyObject *pipeline_source(pipeline *self, PyObject *args) {
    return add_named(self, args, hr_pipeline_source);
}

static PyObject *pipeline_stage(pipeline *self, PyObject *args) {
    return add_named(self, args, hr_pipeline_stage);
}

static PyObject *pipeline_seed(pipeline *self, PyObject *args) {
    long long seed;
    if (PyArg_ParseTuple(args, "L", &seed)) hr_pipeline_seed(self->handle, seed);
    return outcome(self);
}

static PyObject *pipeline_on_error(pipeline *self, PyObject *args) {
    hr_arg *params;
    if (!PyArg_ParseTuple(args, "O&", parse_arguments, &params)) return NULL;
    hr_pipeline_on_error(self->handle, params);
    free_arguments(params);
    return outcome(self);
}

static PyObject *pipeline_classes(pipeline *self, PyObject *list) {
    size_t count;
    const char **names = parse_texts(list, &count);
    if (names) hr_pipeline_classes(self->handle, names, count);
    PyMem_Free(names);
    return outcome(self);
}

static PyObject *pipeline_arrays(pipeline *self, PyObject *args) {
    PyObject *name_list, *values;
    size_t count;
    const char **names =
        PyArg_ParseTuple(args, "OO", &name_list, &values) ? parse_texts(name_list, &count) : NULL;
    if (!names) return NULL;
    hr_tensor *arrays;
    PyObject *keepers = borrow_values(values, count, &arrays);
    if (keepers && PyList_Append(self->session->kept, keepers) == 0)
        hr_pipeline_arrays(self->handle, names, arrays, count);
    Py_XDECREF(keepers);
    PyMem_Free(arrays);
    PyMem_Free(names);
    return outcome(self);
}

static bool find_inputs(const pipeline *self, PyObject *list, hr_pipeline **inputs) {
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        pipeline *input;
        if (!PyArg_Parse(PyList_GetItem(list, i), "O!", pipeline_type, &input)) return false;
        if (input->session != self->session)
            return PyErr_Format(PyExc_ValueError, "an input belongs to another session") != NULL;
        inputs[i] = input->handle;
    }
    return true;
}

static PyObject *pipeline_join(pipeline *self, PyObject *args) {
    const char *op;
    PyObject *list;
    hr_arg *params;
    if (!PyArg_ParseTuple(args, "sO!O&", &op, &PyList_Type, &list, parse_arguments, &params)) return NULL;
    size_t count = (size_t)PyList_Size(list);
    hr_pipeline **inputs = PyMem_Calloc(count + 1, sizeof(hr_pipeline *));
    if (!inputs)
        PyErr_NoMemory();
    else if (find_inputs(self, list, inputs))
        hr_pipeline_join(self->handle, op, inputs, count, params);
    PyMem_Free(inputs);
    free_arguments(params);
    return outcome(self);
}

static PyObject *pipeline_callback(pipeline *self, PyObject *args) {
    callback model = {.session = self->session};
    PyObject *list;
    unsigned long long rows;
    if (!PyArg_ParseTuple(args, "OOK", &model.function, &list, &rows)) return NULL;
    size_t count;
    hr_column *columns = parse_columns(list, &count);
    callback *kept = columns ? keep_callback(model) : NULL;
    if (kept) hr_pipeline_callback(self->handle, columns, count, rows, call_source, kept);
    PyMem_Free(columns);
    return outcome(self);
}

/* Tells a callback what the library will call it with. */
static callback *keep_function(pipeline *self, PyObject *function, const hr_arg *params) {
    callback model = {.session = self->session, .function = function};
    for (const hr_arg *arg = params; arg->name; arg++) {
        if (arg->kind == HR_ARG_TEXTS && strcmp(arg->name, "columns") == 0)
            model.input_count = (size_t)arg->integer;
        if (arg->kind == HR_ARG_JSON && strcmp(arg->name, "random") == 0)
            model.is_random = strcmp(arg->pointer, "true") == 0;
    }
    return keep_callback(model);
}

static PyObject *pipeline_transform(pipeline *self, PyObject *args) {
    PyObject *function, *list;
    hr_arg *params;
    if (!PyArg_ParseTuple(args, "OOO&", &function, &list, parse_arguments, &params)) return NULL;
    size_t count;
    hr_column *outputs = parse_columns(list, &count);
    callback *kept = outputs ? keep_function(self, function, params) : NULL;
    if (kept) hr_pipeline_transform(self->handle, call_transform, kept, outputs, count, params);
    PyMem_Free(outputs);
    free_arguments(params);
    return outcome(self);
}

static PyObject *pipeline_filter(pipeline *self, PyObject *args) {
    PyObject *function;
    hr_arg *params;
    if (!PyArg_ParseTuple(args, "OO&", &function, parse_arguments, &params)) return NULL;
    callback *kept = keep_function(self, function, params);
    if (kept) hr_pipeline_filter(self->handle, call_predicate, kept, params);
    free_arguments(params);
    return outcome(self);
}

static PyMethodDef methods[] = {
    METHOD(pipeline, load, METH_VARARGS),
    METHOD(pipeline, source, METH_VARARGS),
    METHOD(pipeline, stage, METH_VARARGS),
    METHOD(pipeline, seed, METH_VARARGS),
    METHOD(pipeline, on_error, METH_VARARGS),
    METHOD(pipeline, classes, METH_O),
    METHOD(pipeline, arrays, METH_VARARGS),
    METHOD(pipeline, join, METH_VARARGS),
    METHOD(pipeline, callback, METH_VARARGS),
    METHOD(pipeline, transform, METH_VARARGS),
    METHOD(pipeline, filter, METH_VARARGS),
    METHOD(pipeline, convert, METH_VARARGS),
    METHOD(pipeline, index, METH_VARARGS),
    METHOD(pipeline, verify, METH_VARARGS),
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, pipeline_new}, {Py_tp_dealloc, pipeline_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec pipeline_spec = {"headrace._native.Pipeline", sizeof(pipeline), 0, Py_TPFLAGS_DEFAULT, slots};
