/* The methods of a pipeline that read the whole of it. Each returns its number of rows. */
#include "native.h"

typedef struct {
    PyThreadState *thread;
    hr_arg *options;
    uint64_t rows;
    hr_error err;
} job;

static PyObject *finish(pipeline *self, job *done, hr_status status) {
    PyEval_RestoreThread(done->thread);
    free_arguments(done->options);
    return session_conclude(self->session, status, &done->err) ? PyLong_FromUnsignedLongLong(done->rows)
                                                               : NULL;
}

PyObject *pipeline_convert(pipeline *self, PyObject *args) {
    const char *path;
    job work = {0};
    if (!PyArg_ParseTuple(args, "yO&", &path, parse_arguments, &work.options)) return NULL;
    work.thread = PyEval_SaveThread();
    return finish(self, &work, hr_convert(self->handle, path, work.options, &work.rows, &work.err));
}

PyObject *pipeline_index(pipeline *self, PyObject *args) {
    job work = {0};
    if (!PyArg_ParseTuple(args, "O&", parse_arguments, &work.options)) return NULL;
    work.thread = PyEval_SaveThread();
    return finish(self, &work, hr_index(self->handle, work.options, &work.rows, &work.err));
}

static void list_bad_row(void *list, const char *message) {
    PyGILState_STATE state;
    if (!enter_python(&state)) return;
    PyObject *text = PyErr_Occurred() ? NULL : text_of(message);
    if (text) PyList_Append(list, text);
    Py_XDECREF(text);
    leave_python(state);
}

PyObject *pipeline_verify(pipeline *self, PyObject *args) {
    PyObject *list;
    job work = {0};
    if (!PyArg_ParseTuple(args, "O!O&", &PyList_Type, &list, parse_arguments, &work.options)) return NULL;
    work.thread = PyEval_SaveThread();
    return finish(self, &work,
                  hr_verify(self->handle, work.options, list_bad_row, list, &work.rows, &work.err));
}
