/* A summary. The package keeps two threads from using one at once, and closes it. */
#include "summary.h"

typedef struct {
    PyObject ob_base;
    hr_summary *handle; /* NULL once it is closed */
} summary;

static bool is_open(const summary *self) {
    if (!self->handle) PyErr_SetString(PyExc_RuntimeError, "the summary was closed");
    return self->handle;
}

static PyObject *summary_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    const char *path;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "yO&", &path, parse_arguments, &options)) return NULL;
    summary *self = (summary *)PyType_GenericAlloc(type, 0);
    hr_error err;
    hr_status status = self ? hr_summary_open(path, options, &self->handle, &err) : HR_OK;
    free_arguments(options);
    if (status == HR_OK) return (PyObject *)self;
    Py_DECREF((PyObject *)self);
    return raise_failure(status, &err);
}

static PyObject *summary_scalar(summary *self, PyObject *args) {
    const char *tag;
    unsigned long long step;
    double value;
    if (!is_open(self) || !PyArg_ParseTuple(args, "yKd", &tag, &step, &value)) return NULL;
    hr_error err;
    return none_or_failure(hr_summary_scalar(self->handle, tag, step, value, &err), &err);
}

typedef hr_status (*array_fn)(hr_summary *, const char *, uint64_t, const hr_tensor *, hr_error *);

static PyObject *add_array(summary *self, PyObject *args, array_fn add) {
    const char *tag;
    unsigned long long step;
    PyObject *value;
    if (!is_open(self) || !PyArg_ParseTuple(args, "yKO", &tag, &step, &value)) return NULL;
    hr_tensor tensor;
    PyObject *keeper = borrow_value(value, &tensor);
    if (!keeper) return NULL;
    hr_error err;
    PyThreadState *thread = PyEval_SaveThread();
    hr_status status = add(self->handle, tag, step, &tensor, &err);
    PyEval_RestoreThread(thread);
    Py_DECREF(keeper);
    return none_or_failure(status, &err);
}

static PyObject *summary_histogram(summary *self, PyObject *args) {
    return add_array(self, args, hr_summary_histogram);
}

static PyObject *summary_image(summary *self, PyObject *args) {
    return add_array(self, args, hr_summary_image);
}

static PyObject *summary_tensor(summary *self, PyObject *args) {
    return add_array(self, args, hr_summary_tensor);
}

static PyObject *add_lineage(summary *self, PyObject *args,
                             hr_status (*add)(hr_summary *, const hr_arg *, hr_error *)) {
    hr_arg *values;
    if (!is_open(self) || !PyArg_ParseTuple(args, "O&", parse_arguments, &values)) return NULL;
    hr_error err;
    hr_status status = add(self->handle, values, &err);
    free_arguments(values);
    return none_or_failure(status, &err);
}

static PyObject *summary_hyperparameters(summary *self, PyObject *args) {
    return add_lineage(self, args, hr_summary_hyperparameters);
}

static PyObject *summary_results(summary *self, PyObject *args) {
    return add_lineage(self, args, hr_summary_results);
}

static PyObject *summary_watch(summary *self, PyObject *args) {
    iterator *watched;
    unsigned long long step;
    if (!is_open(self) || !PyArg_ParseTuple(args, "O!K", iterator_type, &watched, &step)) return NULL;
    PyThreadState *thread = iterator_begin_call(watched);
    if (!thread) return NULL;
    hr_error err;
    hr_status status = hr_summary_watch(self->handle, watched->handle, step, &err);
    return iterator_end_call(watched, thread, status, &err) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *summary_flush(summary *self, PyObject *unused) {
    (void)unused;
    hr_error err;
    return is_open(self) ? none_or_failure(hr_summary_flush(self->handle, &err), &err) : NULL;
}

/* Takes None, or why the run failed. */
static PyObject *summary_close(summary *self, PyObject *failure) {
    const char *message = failure == Py_None ? NULL : PyBytes_AsString(failure);
    if (!message && failure != Py_None) return NULL;
    hr_summary *handle = self->handle;
    self->handle = NULL;
    hr_error err;
    return none_or_failure(hr_summary_close(handle, message, &err), &err);
}

static PyMethodDef methods[] = {
    METHOD(summary, scalar, METH_VARARGS),  METHOD(summary, histogram, METH_VARARGS),
    METHOD(summary, image, METH_VARARGS),   METHOD(summary, tensor, METH_VARARGS),
    METHOD(summary, results, METH_VARARGS), METHOD(summary, hyperparameters, METH_VARARGS),
    METHOD(summary, watch, METH_VARARGS),   METHOD(summary, flush, METH_NOARGS),
    METHOD(summary, close, METH_O),         {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, summary_new}, {Py_tp_dealloc, free_instance}, {Py_tp_methods, methods}, {0}};

PyType_Spec summary_spec = {"headrace._native.Summary", sizeof(summary), 0, Py_TPFLAGS_DEFAULT, slots};
