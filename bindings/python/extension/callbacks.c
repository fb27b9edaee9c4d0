/* Python functions behind the library's callbacks. The package wraps each, so that it raises nothing and
 * returns a list of values, a bool, None for a stream's end, or (status, message) for a failure. */
#include "native.h"

#include <stdio.h>

callback *keep_callback(callback model) {
    PyObject *room = PyByteArray_FromStringAndSize((const char *)&model, sizeof model);
    bool is_kept = room && PyList_Append(model.session->kept, room) == 0 &&
                   PyList_Append(model.session->kept, model.function) == 0;
    callback *kept = is_kept ? (callback *)PyByteArray_AsString(room) : NULL;
    Py_XDECREF(room);
    return kept;
}

static hr_status fail(hr_error *err, hr_status status, const char *message) {
    snprintf(err->message, sizeof err->message, "%s", message);
    return status;
}

static hr_status begin_call(const callback *self, PyGILState_STATE *state, hr_error *err) {
    self->session->calls++;
    if (!self->session->is_shut && enter_python(state)) return HR_OK;
    self->session->calls--;
    return fail(err, HR_ERR_CANCELLED, "cancelled");
}

/* Takes `result`. An exception at this point is not the user's, so it ends the run. */
static hr_status end_call(const callback *self, PyGILState_STATE state, PyObject *result, hr_status status,
                          hr_error *err) {
    int code;
    const char *message;
    if (result && PyTuple_Check(result) && PyArg_ParseTuple(result, "iy", &code, &message))
        status = fail(err, (hr_status)code, message);
    if (PyErr_Occurred()) {
        PyErr_WriteUnraisable(self->function);
        status = fail(err, HR_ERR_INVALID, "its values could not be passed on");
    }
    Py_XDECREF(result);
    leave_python(state);
    self->session->calls--;
    return status;
}

static hr_status set_values(PyObject *result, hr_sample *sample, hr_error *err) {
    if (!result || !PyList_Check(result)) return HR_OK;
    hr_status status = HR_OK;
    for (Py_ssize_t i = 0; status == HR_OK && i < PyList_Size(result); i++) {
        hr_tensor value;
        PyObject *keeper = borrow_value(PyList_GetItem(result, i), &value);
        status = keeper ? hr_sample_set(sample, (size_t)i, &value, err) : HR_ERR_INVALID;
        Py_XDECREF(keeper);
    }
    return status;
}

/* The inputs are copied, because the function may keep or change them. */
static PyObject *call_on_inputs(const callback *self, const hr_tensor *inputs, double draw) {
    PyObject *list = PyList_New((Py_ssize_t)self->input_count);
    for (size_t i = 0; list && i < self->input_count; i++) put_in_list(&list, i, copy_of_value(&inputs[i]));
    return list ? PyObject_CallFunction(self->function, "Nd", list, draw) : NULL;
}

hr_status call_source(void *context, uint64_t row, hr_sample *sample, hr_error *err) {
    const callback *self = context;
    PyGILState_STATE state;
    hr_status status = begin_call(self, &state, err);
    if (status != HR_OK) return status;
    PyObject *result = PyObject_CallFunction(self->function, "K", (unsigned long long)row);
    if (result == Py_None) hr_sample_end(sample);
    return end_call(self, state, result, set_values(result, sample, err), err);
}

hr_status call_transform(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err) {
    const callback *self = context;
    PyGILState_STATE state;
    hr_status status = begin_call(self, &state, err);
    if (status != HR_OK) return status;
    PyObject *result = call_on_inputs(self, inputs, self->is_random ? hr_sample_random(outputs) : 0);
    return end_call(self, state, result, set_values(result, outputs, err), err);
}

hr_status call_predicate(void *context, const hr_tensor *inputs, bool *keep, hr_error *err) {
    const callback *self = context;
    PyGILState_STATE state;
    hr_status status = begin_call(self, &state, err);
    if (status != HR_OK) return status;
    PyObject *result = call_on_inputs(self, inputs, 0);
    *keep = result == Py_True;
    return end_call(self, state, result, HR_OK, err);
}
