/* A network from a model file, or for one. */
#include "graph.h"

PyTypeObject *net_type;

typedef struct {
    PyObject ob_base;
    hr_net *handle;
} net;

static PyObject *wrap(hr_net *handle, hr_status status, const hr_error *err) {
    if (status != HR_OK && !PyErr_Occurred()) raise_failure(status, err);
    net *self = PyErr_Occurred() ? NULL : (net *)PyType_GenericAlloc(net_type, 0);
    if (self)
        self->handle = handle;
    else
        hr_net_free(handle);
    return (PyObject *)self;
}

static PyObject *net_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)type, (void)keywords;
    const char *path;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "yO&", &path, parse_arguments, &options)) return NULL;
    hr_net *handle;
    hr_error err;
    PyThreadState *thread = PyEval_SaveThread();
    hr_status status = hr_net_open(path, options, &handle, &err);
    PyEval_RestoreThread(thread);
    free_arguments(options);
    return wrap(handle, status, &err);
}

static void net_dealloc(net *self) {
    hr_net_free(self->handle);
    free_instance(self);
}

typedef struct {
    PyObject *build, *names; /* a function of the graph and its inputs; and a dict of bytes, by address */
    size_t input_count;
} tracing;

/* A trace that raises only shows that its lengths will not do. The last trace's exception is the result. */
static void build(void *context, hr_graph *handle, const hr_ref *inputs) {
    const tracing *t = context;
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception)) PyErr_Clear();
    graph *lent = PyErr_Occurred() ? NULL : lend_graph(handle, NULL);
    if (lent)
        Py_XDECREF(
            PyObject_CallFunction(t->build, "ON", lent, describe_refs(handle, inputs, t->input_count)));
    take_graph_back(lent);
    if (PyErr_Occurred()) hr_graph_output(handle, HR_NO_REF); /* which fails the graph */
}

static const char *name_of(void *context, const void *data) {
    PyObject *address = PyErr_Occurred() ? NULL : PyLong_FromVoidPtr((void *)data);
    PyObject *name = address ? PyDict_GetItemWithError(((const tracing *)context)->names, address) : NULL;
    Py_XDECREF(address);
    return name ? PyBytes_AsString(name) : NULL;
}

static PyObject *net_trace(PyObject *unused, PyObject *args) {
    (void)unused;
    tracing t;
    PyObject *list;
    if (!PyArg_ParseTuple(args, "OOO!", &t.build, &list, &PyDict_Type, &t.names)) return NULL;
    hr_column *inputs = parse_columns(list, &t.input_count);
    if (!inputs) return NULL;
    hr_net *handle;
    hr_error err;
    hr_status status = hr_net_trace(build, name_of, &t, inputs, t.input_count, &handle, &err);
    PyMem_Free(inputs);
    return wrap(handle, status, &err);
}

static PyObject *net_save(net *self, PyObject *args) {
    const char *path;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "yO&", &path, parse_arguments, &options)) return NULL;
    hr_error err;
    PyThreadState *thread = PyEval_SaveThread();
    hr_status status = hr_net_save(self->handle, path, options, &err);
    PyEval_RestoreThread(thread);
    free_arguments(options);
    return none_or_failure(status, &err);
}

static PyObject *net_describe(net *self, PyObject *unused) {
    (void)unused;
    char *json;
    hr_error err;
    hr_status status = hr_net_describe(self->handle, &json, &err);
    return status == HR_OK ? take_text(json) : raise_failure(status, &err);
}

static PyObject *apply_to(net *self, graph *target, const hr_ref *inputs, size_t count) {
    size_t wanted = 0, output_count = 0;
    while (hr_net_input(self->handle, wanted)) wanted++;
    while (hr_net_output(self->handle, output_count)) output_count++;
    if (count != wanted)
        return PyErr_Format(PyExc_TypeError, "the model takes %zu inputs, not %zu", wanted, count);
    hr_ref *outputs = PyMem_Calloc(output_count + 1, sizeof *outputs);
    if (!outputs) return PyErr_NoMemory();
    PyObject *results = NULL;
    device_call call;
    if (PyList_Append(target->kept, (PyObject *)self) == 0 && device_begin_call(target->device, &call)) {
        hr_net_apply(self->handle, target->handle, inputs, outputs);
        device_end_call(&call);
        results = describe_refs(target->handle, outputs, output_count);
    }
    PyMem_Free(outputs);
    return results;
}

static PyObject *net_apply(net *self, PyObject *args) {
    graph *target;
    PyObject *list;
    if (!PyArg_ParseTuple(args, "O!O", graph_type, &target, &list) || !graph_is_open(target)) return NULL;
    size_t count;
    hr_ref *inputs = parse_refs(list, &count);
    PyObject *results = inputs ? apply_to(self, target, inputs, count) : NULL;
    PyMem_Free(inputs);
    return results;
}

static PyMethodDef methods[] = {
    METHOD(net, trace, METH_VARARGS | METH_STATIC),
    METHOD(net, save, METH_VARARGS),
    METHOD(net, describe, METH_NOARGS),
    METHOD(net, apply, METH_VARARGS),
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, net_new}, {Py_tp_dealloc, net_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec net_spec = {"headrace._native.Net", sizeof(net), 0, Py_TPFLAGS_DEFAULT, slots};
