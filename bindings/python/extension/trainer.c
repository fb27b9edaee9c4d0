/* hr_train_network(), with the methods of a Python object for its callbacks. They all run on the calling
 * thread, so an exception stays set until the run has returned. */
#include "trainer.h"

#include <stdio.h>

typedef struct {
    PyObject *driver;
    device *device;
    hr_observer signals;
} binding;

/* Takes the GIL, unless an exception is ending the run. */
static bool enter(PyGILState_STATE *state) {
    if (!enter_python(state)) return false;
    if (!PyErr_Occurred()) return true;
    leave_python(*state);
    return false;
}

/* From a list of (name, ref, role). */
static bool adopt_all(hr_network_call *call, PyObject *list) {
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        const char *name;
        hr_ref ref;
        int role;
        if (!PyArg_Parse(PyList_GetItem(list, i), "(sii)", &name, &ref, &role)) return false;
        hr_network_adopt(call, name, ref, (hr_role)role);
    }
    return true;
}

static bool ask_for_network(const binding *self, hr_network_call *call, graph *lent) {
    PyObject *inputs = describe_refs(lent->handle, call->inputs, call->input_count);
    PyObject *others =
        inputs ? describe_refs(lent->handle, (const hr_ref[]){call->labels, call->key}, 2) : NULL;
    PyObject *made = others ? PyObject_CallMethod(self->driver, "build", "OiiOO", lent, call->is_training,
                                                  lent->device != NULL, inputs, others)
                            : NULL;
    PyObject *variables;
    bool is_done = made &&
                   PyArg_Parse(made, "(iiO!)", &call->prediction, &call->losses, &PyList_Type, &variables) &&
                   adopt_all(call, variables);
    Py_XDECREF(made);
    Py_XDECREF(others);
    Py_XDECREF(inputs);
    return is_done;
}

static bool is_eager(const hr_network_call *call) {
    hr_tensor key;
    return hr_graph_peek(call->graph, call->key, &key) && key.data;
}

static hr_status build(void *context, hr_network_call *call, hr_error *err) {
    const binding *self = context;
    snprintf(err->message, sizeof err->message, "the network raised an exception");
    PyGILState_STATE state;
    if (!enter(&state)) return HR_ERR_CANCELLED;
    graph *lent = lend_graph(call->graph, is_eager(call) ? self->device : NULL);
    bool is_done = lent && ask_for_network(self, call, lent);
    take_graph_back(lent);
    leave_python(state);
    return is_done ? HR_OK : HR_ERR_CANCELLED;
}

/* Takes `answer`, which is NULL after an exception. */
static bool goes_on(PyObject *answer, PyGILState_STATE state) {
    bool result = answer == Py_True;
    Py_XDECREF(answer);
    leave_python(state);
    return result;
}

static bool on_step(void *context, const hr_step_report *report) {
    const binding *self = context;
    PyGILState_STATE state;
    if (!enter(&state)) return false;
    return goes_on(PyObject_CallMethod(self->driver, "on_step", "LLLdddd", (long long)report->epoch,
                                       (long long)report->step, (long long)report->steps, report->loss,
                                       report->learning_rate, report->gradient_norm, report->loss_scale),
                   state);
}

static PyObject *metrics_of(const hr_epoch_report *report) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < report->metric_count; i++)
        put_in_dict(&dict, report->metric_names[i], PyFloat_FromDouble(report->metrics[i]));
    return dict;
}

static bool on_epoch(void *context, const hr_epoch_report *report) {
    const binding *self = context;
    PyGILState_STATE state;
    if (!enter(&state)) return false;
    return goes_on(PyObject_CallMethod(self->driver, "on_epoch", "LLddddLLLN", (long long)report->epoch,
                                       (long long)report->epochs, report->loss, report->samples_per_second,
                                       report->eval_loss, report->accuracy, (long long)report->steps,
                                       (long long)report->skipped_steps, (long long)report->best_epoch,
                                       metrics_of(report)),
                   state);
}

static void on_notice(void *context, const char *message) {
    const binding *self = context;
    PyGILState_STATE state;
    if (enter(&state)) goes_on(PyObject_CallMethod(self->driver, "on_notice", "N", text_of(message)), state);
}

static bool on_progress(void *context, const char *task, uint64_t done, uint64_t total) {
    const binding *self = context;
    return self->signals.progress(self->signals.context, task, done, total);
}

/* A converter for "O&": an iterator that nothing else uses, or None. */
static int parse_iterator(PyObject *object, void *out) {
    iterator *given = *(iterator **)out = object == Py_None ? NULL : (iterator *)object;
    if (!given) return true;
    if (PyObject_TypeCheck(object, iterator_type)) return iterator_is_usable(given);
    PyErr_SetString(PyExc_TypeError, "expected an iterator or None");
    return false;
}

static PyObject *run(binding *self, hr_training *parts, iterator *const feeds[2], const hr_arg *keys,
                     const hr_arg *options, bool wants_steps) {
    if (!feeds[0] && !feeds[1]) return PyErr_Format(PyExc_ValueError, "there is no data");
    parts->training = feeds[0] ? feeds[0]->handle : NULL;
    parts->held_out = feeds[1] ? feeds[1]->handle : NULL;
    self->signals = session_observer(feeds[0] ? feeds[0]->session : feeds[1]->session);
    device_call call;
    if (!device_begin_call(self->device, &call)) return NULL;
    hr_error err;
    hr_status status = hr_train_network(parts, keys, options, &(hr_observer){on_notice, on_progress, self},
                                        &(hr_callbacks){wants_steps ? on_step : NULL, on_epoch, self}, &err);
    device_end_call(&call);
    for (size_t i = 0; i < 2; i++)
        if (feeds[i] && !session_conclude(feeds[i]->session, HR_OK, &err)) return NULL;
    return none_or_failure(status, &err);
}

PyObject *module_train(PyObject *module, PyObject *args) {
    (void)module;
    binding self;
    PyObject *chosen, *given_keys, *result = NULL;
    iterator *feeds[2];
    hr_arg *keys, *options;
    int wants_steps;
    if (!PyArg_ParseTuple(args, "OpO!OO&O&OO&", &self.driver, &wants_steps, device_type, &self.device,
                          &chosen, parse_iterator, &feeds[0], parse_iterator, &feeds[1], &given_keys,
                          parse_arguments, &options))
        return NULL;
    hr_training parts = {build, &self, .device = self.device->handle};
    if (PyObject_TypeCheck(chosen, optimizer_type)) parts.optimizer = ((optimizer *)chosen)->handle;
    if (parse_arguments(given_keys, &keys)) {
        result = run(&self, &parts, feeds, keys, options, wants_steps);
        free_arguments(keys);
    }
    free_arguments(options);
    return result;
}
