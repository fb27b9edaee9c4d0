/* Adding a layer to a graph. Python owns the variables, and binds them anew for each use. */
#include "graph.h"

static bool bind_all(hr_trace *trace, PyObject *bound) {
    PyObject *name, *number;
    for (Py_ssize_t position = 0; PyDict_Next(bound, &position, &name, &number);) {
        const char *text;
        hr_ref ref;
        if (!PyArg_Parse(name, "s", &text) || !PyArg_Parse(number, "i", &ref)) return false;
        hr_trace_bind(trace, text, ref);
    }
    return true;
}

/* `args` is (op, x, bound, is_training, params). Gives NULL on failure. */
static hr_trace *add_layer(graph *self, PyObject *args, hr_variables *variables, hr_ref *y) {
    const char *op;
    hr_ref x;
    hr_arg *params;
    PyObject *bound;
    int is_training;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "siO!pO&", &op, &x, &PyDict_Type, &bound,
                                                  &is_training, parse_arguments, &params))
        return NULL;
    hr_trace *trace = hr_trace_new(self->handle, variables, is_training);
    device_call call;
    if (bind_all(trace, bound) && device_begin_call(self->device, &call)) {
        *y = hr_trace_layer(trace, "", op, x, params);
        device_end_call(&call);
    }
    free_arguments(params);
    return graph_is_sound(self) ? trace : NULL;
}

/* By name, the latest ref and the role. */
static PyObject *describe_trace(const hr_trace *trace) {
    PyObject *dict = PyDict_New();
    const char *name;
    hr_ref ref;
    hr_role role;
    for (size_t i = 0; dict && (name = hr_trace_get(trace, i, &ref, &role)); i++)
        put_in_dict(&dict, name, Py_BuildValue("(ii)", ref, role));
    return dict;
}

PyObject *graph_layer(graph *self, PyObject *args) {
    hr_ref y = HR_NO_REF;
    hr_trace *trace = add_layer(self, args, NULL, &y);
    PyObject *result = trace ? describe_refs(self->handle, &y, 1) : NULL;
    return result ? Py_BuildValue("(NN)", result, describe_trace(trace)) : NULL;
}

static PyObject *copy_variables(const hr_variables *variables) {
    PyObject *dict = PyDict_New();
    const char *name;
    hr_tensor tensor;
    for (size_t i = 0; dict && (name = hr_variables_get(variables, i, &tensor)); i++)
        put_in_dict(&dict, name, copy_of_value(&tensor));
    return dict;
}

PyObject *graph_first_values(graph *self, PyObject *args) {
    unsigned long long seed;
    PyObject *layer;
    if (!PyArg_ParseTuple(args, "KO!", &seed, &PyTuple_Type, &layer)) return NULL;
    hr_variables *variables = hr_variables_new(seed);
    if (!variables) return PyErr_NoMemory();
    hr_ref y;
    hr_trace *trace = add_layer(self, layer, variables, &y);
    PyObject *values = trace ? copy_variables(variables) : NULL;
    PyObject *result = values ? Py_BuildValue("(NN)", values, describe_trace(trace)) : NULL;
    hr_graph_free(self->handle); /* it borrows the variables */
    self->handle = NULL;
    hr_variables_free(variables);
    return result;
}
