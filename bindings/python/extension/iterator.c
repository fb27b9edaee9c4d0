/* An iterator's life, its rows and its position. */
#include "native.h"

#include <stdlib.h>

PyTypeObject *iterator_type;

static bool refuse(const char *reason) {
    PyErr_SetString(PyExc_RuntimeError, reason);
    return false;
}

static bool is_inherited(const iterator *self) {
    return self->generation != process_generation();
}

bool iterator_is_usable(const iterator *self) {
    if (is_inherited(self)) return refuse("this epoch began before a fork; begin a new one in the child");
    return self->handle || refuse("the loader was closed");
}

static bool claim(iterator *self) {
    if (!iterator_is_usable(self)) return false;
    if (self->is_busy) return refuse("another thread is using this loader");
    self->is_busy = true;
    self->user = pthread_self();
    return true;
}

PyThreadState *iterator_begin_call(iterator *self) {
    return claim(self) ? PyEval_SaveThread() : NULL;
}

PyThreadState *iterator_begin_restart(iterator *self) {
    if (!claim(self)) return NULL;
    bool is_quiet = session_shut(self->session);
    if (is_quiet) return PyEval_SaveThread();
    hr_iter_cancel(self->handle); /* some of its rows were refused */
    self->is_busy = false;
    return NULL;
}

bool iterator_end_call(iterator *self, PyThreadState *thread, hr_status status, const hr_error *err) {
    PyEval_RestoreThread(thread);
    self->is_busy = false;
    return session_conclude(self->session, status, err);
}

static PyObject *iterator_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    pipeline *built;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "O!O&", pipeline_type, &built, parse_arguments, &options)) return NULL;
    iterator *self = (iterator *)PyType_GenericAlloc(type, 0);
    if (self) {
        self->session = (session *)Py_NewRef((PyObject *)built->session);
        self->generation = process_generation();
        hr_error err;
        PyThreadState *thread = PyEval_SaveThread();
        hr_status status = hr_iter_open(built->handle, options, &self->handle, &err);
        if (!iterator_end_call(self, thread, status, &err)) Py_CLEAR(self);
    }
    free_arguments(options);
    return (PyObject *)self;
}

static PyObject *iterator_next(iterator *self, PyObject *unused) {
    (void)unused;
    PyThreadState *thread = iterator_begin_call(self);
    if (!thread) return NULL;
    size_t count;
    hr_iter_columns(self->handle, &count);
    hr_row *row;
    hr_error err;
    if (iterator_end_call(self, thread, hr_iter_next(self->handle, &row, &err), &err))
        return row ? values_of_row(row, count) : Py_NewRef(Py_None);
    hr_row_free(row);
    return NULL;
}

/* Takes an epoch, the batches taken, a state or None, and the number of epochs to read from there. */
static PyObject *iterator_go(iterator *self, PyObject *args) {
    unsigned long long epoch, taken, epochs;
    const char *state;
    if (!PyArg_ParseTuple(args, "KKzK", &epoch, &taken, &state, &epochs)) return NULL;
    PyThreadState *thread = iterator_begin_restart(self);
    if (!thread) return NULL;
    hr_error err;
    hr_iter_set_epochs(self->handle, epoch, epochs);
    self->session->is_shut = false;
    if (taken > 0) hr_iter_seek(self->handle, epoch, taken);
    hr_status status = state ? hr_iter_restore(self->handle, state, &err) : HR_OK;
    return iterator_end_call(self, thread, status, &err) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *iterator_state(iterator *self, PyObject *unused) {
    (void)unused;
    char *state = NULL;
    hr_error err;
    /* A signal's handler runs while we wait for a row, and may want to save a checkpoint. */
    if (self->is_busy && pthread_equal(self->user, pthread_self()) && !is_inherited(self)) {
        hr_status status = hr_iter_state(self->handle, &state, &err);
        return status == HR_OK ? take_text(state) : raise_failure(status, &err);
    }
    PyThreadState *thread = iterator_begin_call(self);
    if (!thread) return NULL;
    if (iterator_end_call(self, thread, hr_iter_state(self->handle, &state, &err), &err))
        return take_text(state);
    hr_free(state);
    return NULL;
}

static PyObject *iterator_cancel(iterator *self, PyObject *unused) {
    (void)unused;
    if (self->handle && !is_inherited(self)) hr_iter_cancel(self->handle);
    Py_RETURN_NONE;
}

typedef struct {
    hr_iter *handle;
    PyObject *session;
} remains;

static void *bury(void *argument) {
    remains left = *(remains *)argument;
    free(argument);
    hr_iter_free(left.handle);
    PyGILState_STATE state;
    if (!enter_python(&state)) return NULL;
    Py_DECREF(left.session);
    leave_python(state);
    return NULL;
}

/* If no thread can be had, the iterator and its session are left as they are, which is safe. */
static void free_later(hr_iter *handle, session *owner) {
    Py_INCREF((PyObject *)owner);
    remains *left = interpreter_is_exiting() ? NULL : malloc(sizeof *left);
    if (!left) return;
    *left = (remains){handle, (PyObject *)owner};
    pthread_t thread;
    if (pthread_create(&thread, NULL, bury, left) == 0)
        pthread_detach(thread);
    else
        free(left);
}

/* It never waits for a Python function, which may be stuck, or be the very one that set off a collection. */
static void iterator_finalize(iterator *self) {
    hr_iter *handle = self->handle;
    self->handle = NULL;
    if (!handle || is_inherited(self)) return;
    hr_iter_cancel(handle);
    self->session->is_shut = true;
    if (self->session->calls > 0) {
        free_later(handle, self->session);
        return;
    }
    PyThreadState *thread = PyEval_SaveThread();
    hr_iter_free(handle);
    PyEval_RestoreThread(thread);
}

/* A thread that is waiting for a row gets an error, and the workers then end with the last reference. */
static PyObject *iterator_close(iterator *self, PyObject *unused) {
    Py_DECREF(iterator_cancel(self, unused));
    if (!self->is_busy) iterator_finalize(self);
    Py_RETURN_NONE;
}

static int iterator_traverse(iterator *self, visitproc visit, void *arg) {
    Py_VISIT(self->session);
    Py_VISIT(Py_TYPE((PyObject *)self));
    return 0;
}

static void iterator_dealloc(iterator *self) {
    PyObject_GC_UnTrack(self);
    iterator_finalize(self);
    Py_XDECREF((PyObject *)self->session);
    free_instance(self);
}

static PyMethodDef methods[] = {
    METHOD(iterator, next, METH_NOARGS),     METHOD(iterator, go, METH_VARARGS),
    METHOD(iterator, state, METH_NOARGS),    METHOD(iterator, cancel, METH_NOARGS),
    METHOD(iterator, close, METH_NOARGS),    METHOD(iterator, layout, METH_NOARGS),
    METHOD(iterator, count, METH_NOARGS),    METHOD(iterator, statistics, METH_NOARGS),
    METHOD(iterator, replay, METH_NOARGS),   METHOD(iterator, write_trace, METH_VARARGS),
    METHOD(iterator, preview, METH_VARARGS), {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, iterator_new},         {Py_tp_finalize, iterator_finalize},
    {Py_tp_dealloc, iterator_dealloc}, {Py_tp_traverse, iterator_traverse},
    {Py_tp_methods, methods},          {0},
};

PyType_Spec iterator_spec = {"headrace._native.Iterator", sizeof(iterator), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, slots};
