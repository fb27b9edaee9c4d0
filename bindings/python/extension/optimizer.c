/* An optimizer, and adding its step to a graph. */
#include "trainer.h"

PyTypeObject *optimizer_type;

static PyObject *optimizer_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    const char *op;
    hr_arg *params, *options;
    PyObject *given;
    if (!PyArg_ParseTuple(args, "sOO&", &op, &given, parse_arguments, &params)) return NULL;
    optimizer *self = NULL;
    if (parse_arguments(given, &options)) {
        self = (optimizer *)PyType_GenericAlloc(type, 0);
        hr_error err;
        hr_status status = self ? hr_optimizer_open(op, params, options, &self->handle, &err) : HR_OK;
        if (status != HR_OK) raise_failure(status, &err);
        free_arguments(options);
    }
    free_arguments(params);
    if (PyErr_Occurred()) Py_CLEAR(self);
    return (PyObject *)self;
}

static void optimizer_dealloc(optimizer *self) {
    hr_optimizer_free(self->handle);
    free_instance(self);
}

/* The graph borrows the optimizer from here on. */
static bool begin_use(optimizer *self, graph *target, device_call *call) {
    return graph_is_open(target) && PyList_Append(target->kept, (PyObject *)self) == 0 &&
           device_begin_call(target->device, call);
}

static PyObject *optimizer_scale_loss(optimizer *self, PyObject *args) {
    graph *target;
    hr_ref loss;
    device_call call;
    if (!PyArg_ParseTuple(args, "O!i", graph_type, &target, &loss) || !begin_use(self, target, &call))
        return NULL;
    hr_ref scaled = hr_optimizer_scale_loss(self->handle, target->handle, loss);
    device_end_call(&call);
    return describe_refs(target->handle, &scaled, 1);
}

/* From a list of (name, value, gradient), whose names it borrows. Free the result with PyMem_Free(). */
static hr_weight *parse_weights(PyObject *list, size_t *count) {
    hr_weight *weights = room_for_list(list, sizeof *weights, count);
    for (size_t i = 0; weights && i < *count; i++) {
        hr_weight *weight = &weights[i];
        if (PyArg_Parse(PyList_GetItem(list, (Py_ssize_t)i), "(sii)", &weight->name, &weight->value,
                        &weight->gradient))
            continue;
        PyMem_Free(weights);
        return NULL;
    }
    return weights;
}

static PyObject *list_values(const hr_weight *weights, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) put_in_list(&list, i, PyLong_FromLong(weights[i].value));
    return list;
}

/* Takes a graph, the weights, the share, and whether only to flush. Gives the weights' new refs. */
static PyObject *optimizer_update(optimizer *self, PyObject *args) {
    graph *target;
    PyObject *list, *result = NULL;
    hr_ref share;
    int flushes;
    if (!PyArg_ParseTuple(args, "O!Oip", graph_type, &target, &list, &share, &flushes)) return NULL;
    size_t count;
    hr_weight *weights = parse_weights(list, &count);
    device_call call;
    if (weights && begin_use(self, target, &call)) {
        if (flushes)
            hr_optimizer_flush(self->handle, target->handle, weights, count);
        else
            hr_optimizer_update(self->handle, target->handle, weights, count, share);
        device_end_call(&call);
        if (graph_is_sound(target)) result = list_values(weights, count);
    }
    PyMem_Free(weights);
    return result;
}

/* Copies of the first `most` states, by name. */
static PyObject *optimizer_state(optimizer *self, PyObject *args) {
    Py_ssize_t most;
    if (!PyArg_ParseTuple(args, "n", &most)) return NULL;
    PyObject *dict = PyDict_New();
    const char *name;
    hr_tensor tensor;
    for (Py_ssize_t i = 0; dict && i < most && hr_optimizer_state(self->handle, (size_t)i, &name, &tensor);
         i++)
        put_in_dict(&dict, name, copy_of_value(&tensor));
    return dict;
}

static PyObject *optimizer_restore(optimizer *self, PyObject *args) {
    const char *name;
    PyObject *value;
    if (!PyArg_ParseTuple(args, "sO", &name, &value)) return NULL;
    hr_tensor tensor;
    PyObject *keeper = borrow_value(value, &tensor);
    if (!keeper) return NULL;
    hr_error err;
    hr_status status = hr_optimizer_restore(self->handle, name, &tensor, &err);
    Py_DECREF(keeper);
    return none_or_failure(status, &err);
}

static PyMethodDef methods[] = {
    METHOD(optimizer, scale_loss, METH_VARARGS),
    METHOD(optimizer, update, METH_VARARGS),
    METHOD(optimizer, state, METH_VARARGS),
    METHOD(optimizer, restore, METH_VARARGS),
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, optimizer_new}, {Py_tp_dealloc, optimizer_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec optimizer_spec = {"headrace._native.Optimizer", sizeof(optimizer), 0, Py_TPFLAGS_DEFAULT, slots};
