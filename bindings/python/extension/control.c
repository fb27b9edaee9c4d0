/* A graph's methods that take Python functions. The package keeps those alive for as long as the library may
 * call them. An exception stays set, and is raised once the library has returned. */
#include "graph.h"

#include <time.h>

/* The function takes which body it is and a list of refs, and returns a list of refs. */
static void call_body(PyObject *function, int which, hr_graph *handle, const hr_ref *inputs,
                      size_t input_count, hr_ref *outputs, size_t output_count) {
    PyGILState_STATE state;
    if (!enter_python(&state)) return;
    PyObject *given = PyErr_Occurred() ? NULL : describe_refs(handle, inputs, input_count);
    PyObject *list = given ? PyObject_CallFunction(function, "iN", which, given) : NULL;
    size_t count = 0;
    hr_ref *results = list ? parse_refs(list, &count) : NULL;
    for (size_t i = 0; results && count <= output_count && i < count; i++) outputs[i] = results[i];
    PyMem_Free(results);
    Py_XDECREF(list);
    leave_python(state);
}

typedef struct {
    PyObject *function;
    size_t input_count, output_counts[2];
    bool may_not_end;
} bodies;

/* A tap that lets Ctrl-C in, ten times a second. */
static hr_status check_signals(void *context, const hr_tensor *trip, hr_error *err) {
    (void)context, (void)trip, (void)err;
    static _Thread_local long checked_at;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    long period = now.tv_sec * 10 + now.tv_nsec / 100000000;
    if (period == checked_at) return HR_OK;
    checked_at = period;
    PyGILState_STATE state;
    if (!enter_python(&state)) return HR_ERR_CANCELLED;
    bool goes_on = PyErr_CheckSignals() == 0;
    leave_python(state);
    return goes_on ? HR_OK : HR_ERR_CANCELLED;
}

static void call_first(void *context, hr_graph *handle, const hr_ref *inputs, hr_ref *outputs) {
    const bodies *b = context;
    call_body(b->function, 0, handle, inputs, b->input_count, outputs, b->output_counts[0]);
}

static void call_second(void *context, hr_graph *handle, const hr_ref *inputs, hr_ref *outputs) {
    const bodies *b = context;
    if (b->may_not_end) hr_graph_tap(handle, inputs[0], check_signals, NULL);
    call_body(b->function, 1, handle, inputs, b->input_count, outputs, b->output_counts[1]);
}

/* These two are for recorded graphs, so they need no device. */
PyObject *graph_cond(graph *self, PyObject *args) {
    hr_ref predicate;
    PyObject *function;
    Py_ssize_t count;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "iOn", &predicate, &function, &count)) return NULL;
    hr_ref *results = PyMem_Calloc((size_t)count + 1, sizeof *results);
    if (!results) return PyErr_NoMemory();
    bodies both = {function, 0, {(size_t)count, (size_t)count}, false};
    hr_graph_cond(self->handle, predicate, call_first, call_second, &both, results, (size_t)count);
    while (count > 0 && results[count - 1] == HR_NO_REF) count--;
    PyObject *list = describe_refs(self->handle, results, (size_t)count);
    PyMem_Free(results);
    return list;
}

PyObject *graph_loop(graph *self, PyObject *args) {
    long long most_trips;
    int has_condition;
    PyObject *function, *list;
    if (!graph_is_open(self) ||
        !PyArg_ParseTuple(args, "LpOO", &most_trips, &has_condition, &function, &list))
        return NULL;
    size_t count;
    hr_ref *state = parse_refs(list, &count);
    if (!state) return NULL;
    enum { MANY_TRIPS = 100000 }; /* shorter loops go without the tap, so that passes may drop or fold them */
    bodies both = {function, 1 + count, {1, count}, most_trips < 0 || most_trips > MANY_TRIPS};
    hr_graph_loop(self->handle, most_trips, has_condition ? call_first : NULL, call_second, &both, state,
                  count);
    PyObject *results = describe_refs(self->handle, state, count);
    PyMem_Free(state);
    return results;
}

/* `pair` is the graph and the function. The trainer has taken its graph back by the time that it
 * differentiates, so that is lent again. */
static void call_hook(void *pair, hr_graph *handle, const hr_ref *gradient, hr_ref *changed) {
    PyGILState_STATE state;
    if (!enter_python(&state)) return;
    graph *owner = (graph *)PyTuple_GetItem(pair, 0);
    hr_graph *before = owner->handle;
    owner->handle = handle;
    call_body(PyTuple_GetItem(pair, 1), 0, handle, gradient, 1, changed, 1);
    owner->handle = before;
    leave_python(state);
}

PyObject *graph_hook(graph *self, PyObject *args) {
    hr_ref ref;
    PyObject *pair, *owner, *function;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "iO!", &ref, &PyTuple_Type, &pair) ||
        !PyArg_ParseTuple(pair, "O!O", graph_type, &owner, &function))
        return NULL;
    ref = hr_graph_hook(self->handle, ref, call_hook, pair);
    return describe_refs(self->handle, &ref, 1);
}

static hr_status call_tap(void *function, const hr_tensor *tensor, hr_error *err) {
    (void)err;
    PyGILState_STATE state;
    if (!enter_python(&state)) return HR_ERR_CANCELLED;
    PyObject *result = PyObject_CallFunction(function, "(N)", copy_of_value(tensor));
    Py_XDECREF(result);
    leave_python(state);
    return result ? HR_OK : HR_ERR_CANCELLED;
}

PyObject *graph_tap(graph *self, PyObject *args) {
    hr_ref ref;
    PyObject *function;
    device_call call;
    if (!graph_is_open(self) || !PyArg_ParseTuple(args, "iO", &ref, &function) ||
        !device_begin_call(self->device, &call))
        return NULL;
    hr_graph_tap(self->handle, ref, call_tap, function);
    device_end_call(&call);
    return describe_refs(self->handle, NULL, 0);
}
