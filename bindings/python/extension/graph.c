/* Building a graph. Each step raises its own mistake. */
#include "graph.h"

PyTypeObject *graph_type;

bool graph_is_open(const graph *self) {
    if (!self->handle) PyErr_SetString(PyExc_RuntimeError, "the graph was compiled");
    return self->handle != NULL;
}

static bool is_sound(const hr_graph *handle) {
    hr_error err;
    hr_status status = hr_graph_status(handle, &err);
    if (status != HR_OK && !PyErr_Occurred()) raise_failure(status, &err);
    return !PyErr_Occurred();
}

bool graph_is_sound(const graph *self) {
    return is_sound(self->handle);
}

static PyObject *graph_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    device *owner = NULL;
    if (!PyArg_ParseTuple(args, "|O!", device_type, &owner)) return NULL;
    graph *self = (graph *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->device = (device *)Py_XNewRef((PyObject *)owner);
    self->handle = hr_graph_new(owner ? owner->handle : NULL);
    self->kept = PyList_New(0);
    if (!graph_is_sound(self)) Py_CLEAR(self);
    return (PyObject *)self;
}

graph *lend_graph(hr_graph *handle, device *eager_on) {
    graph *lent = (graph *)PyType_GenericAlloc(graph_type, 0);
    if (lent) lent->kept = PyList_New(0);
    if (!lent || !lent->kept) {
        Py_XDECREF((PyObject *)lent);
        return NULL;
    }
    lent->handle = handle;
    lent->device = (device *)Py_XNewRef((PyObject *)eager_on);
    return lent;
}

void take_graph_back(graph *lent) {
    if (!lent) return;
    lent->handle = NULL;
    Py_DECREF(lent);
}

static void graph_dealloc(graph *self) {
    hr_graph_free(self->handle);
    Py_XDECREF(self->kept);
    Py_XDECREF((PyObject *)self->device);
    free_instance(self);
}

static PyObject *add_leaf(graph *self, PyObject *value,
                          hr_ref (*add)(hr_graph *graph, const hr_tensor *tensor), bool is_borrowed) {
    hr_tensor tensor;
    PyObject *keeper = graph_is_open(self) ? borrow_value(value, &tensor) : NULL;
    if (!keeper) return NULL;
    hr_ref ref =
        is_borrowed && PyList_Append(self->kept, keeper) != 0 ? HR_NO_REF : add(self->handle, &tensor);
    Py_DECREF(keeper);
    return graph_is_sound(self) ? PyLong_FromLong(ref) : NULL;
}

static PyObject *graph_input(graph *self, PyObject *value) {
    return add_leaf(self, value, hr_graph_input, self->device != NULL);
}

static PyObject *graph_variable(graph *self, PyObject *value) {
    return add_leaf(self, value, hr_graph_variable, true);
}

static PyObject *graph_constant(graph *self, PyObject *value) {
    return add_leaf(self, value, hr_graph_constant, false);
}

hr_ref *parse_refs(PyObject *list, size_t *count) {
    hr_ref *refs = room_for_list(list, sizeof *refs, count);
    for (size_t i = 0; refs && i < *count; i++) {
        if (PyArg_Parse(PyList_GetItem(list, (Py_ssize_t)i), "i", &refs[i])) continue;
        PyMem_Free(refs);
        return NULL;
    }
    return refs;
}

PyObject *describe_refs(const hr_graph *handle, const hr_ref *refs, size_t count) {
    PyObject *list = is_sound(handle) ? PyList_New((Py_ssize_t)count) : NULL;
    for (size_t i = 0; list && i < count; i++) {
        hr_tensor tensor = {0};
        hr_graph_peek(handle, refs[i], &tensor);
        put_in_list(&list, i, Py_BuildValue("(iiN)", refs[i], tensor.dtype, describe_shape(&tensor.shape)));
    }
    return list;
}

static PyObject *graph_apply(graph *self, PyObject *args) {
    const char *op;
    PyObject *list, *result = NULL;
    hr_arg *params;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "sOO&", &op, &list, parse_arguments, &params))
        return NULL;
    size_t count, result_count;
    hr_ref *inputs = parse_refs(list, &count);
    device_call call;
    if (inputs && device_begin_call(self->device, &call)) {
        const hr_ref *results = hr_graph_apply_all(self->handle, op, inputs, count, params, &result_count);
        device_end_call(&call);
        result = describe_refs(self->handle, results, result_count);
    }
    PyMem_Free(inputs);
    free_arguments(params);
    return result;
}

static PyObject *graph_gradients(graph *self, PyObject *args) {
    hr_ref output, seed;
    PyObject *list, *result = NULL;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "iiO", &output, &seed, &list)) return NULL;
    size_t count;
    hr_ref *wanted = parse_refs(list, &count), *gradients = wanted ? parse_refs(list, &count) : NULL;
    device_call call;
    if (gradients && device_begin_call(self->device, &call)) {
        hr_graph_gradients(self->handle, output, seed, wanted, count, gradients);
        device_end_call(&call);
        result = describe_refs(self->handle, gradients, count);
    }
    PyMem_Free(wanted);
    PyMem_Free(gradients);
    return result;
}

/* A copy of the elements, or None if they are not known. */
static PyObject *graph_peek(graph *self, PyObject *args) {
    hr_ref ref;
    hr_tensor tensor;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "i", &ref)) return NULL;
    bool is_known =
        hr_graph_peek(self->handle, ref, &tensor) && (tensor.data || hr_shape_count(&tensor.shape) == 0);
    return is_known ? copy_of_value(&tensor) : Py_NewRef(Py_None);
}

static PyObject *graph_scope(graph *self, PyObject *args) {
    const char *name;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "z", &name)) return NULL;
    hr_graph_scope(self->handle, name);
    Py_RETURN_NONE;
}

static PyObject *graph_output(graph *self, PyObject *args) {
    hr_ref ref;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "i", &ref)) return NULL;
    hr_graph_output(self->handle, ref);
    return graph_is_sound(self) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    METHOD(graph, input, METH_O),
    METHOD(graph, variable, METH_O),
    METHOD(graph, constant, METH_O),
    METHOD(graph, apply, METH_VARARGS),
    METHOD(graph, layer, METH_VARARGS),
    METHOD(graph, first_values, METH_VARARGS),
    METHOD(graph, gradients, METH_VARARGS),
    METHOD(graph, peek, METH_VARARGS),
    METHOD(graph, scope, METH_VARARGS),
    METHOD(graph, output, METH_VARARGS),
    METHOD(graph, cond, METH_VARARGS),
    METHOD(graph, loop, METH_VARARGS),
    METHOD(graph, hook, METH_VARARGS),
    METHOD(graph, tap, METH_VARARGS),
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, graph_new}, {Py_tp_dealloc, graph_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec graph_spec = {"headrace._native.Graph", sizeof(graph), 0, Py_TPFLAGS_DEFAULT, slots};
