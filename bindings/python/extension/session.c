#include "native.h"

#include <stdlib.h>
#include <string.h>

PyTypeObject *session_type;

struct notice {
    notice *next;
    char message[];
};

/* Calls a function of headrace._errors. */
static PyObject *call_errors(const char *function, PyObject *args) {
    PyObject *module = args ? PyImport_ImportModule("headrace._errors") : NULL;
    PyObject *callable = module ? PyObject_GetAttrString(module, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, args) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(module);
    Py_XDECREF(args);
    return result;
}

PyObject *raise_failure(hr_status status, const hr_error *err) {
    if (status == HR_ERR_CANCELLED && interpreter_is_exiting()) {
        PyErr_SetString(PyExc_SystemExit, "the interpreter is exiting"); /* ends a daemon thread quietly */
        return NULL;
    }
    PyObject *error = call_errors("error_of", Py_BuildValue("(iN)", status, text_of(err->message)));
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

PyObject *none_or_failure(hr_status status, const hr_error *err) {
    return status == HR_OK ? Py_NewRef(Py_None) : raise_failure(status, err);
}

/* It may come from any thread, and with the library's locks held, so it must not wait for the GIL. */
static void keep_notice(void *context, const char *message) {
    session *self = context;
    size_t size = strlen(message) + 1;
    notice *kept = malloc(sizeof *kept + size);
    if (!kept) return;
    memcpy(kept->message, message, size);
    pthread_mutex_lock(&self->lock);
    kept->next = self->notices;
    self->notices = kept;
    pthread_mutex_unlock(&self->lock);
}

static notice *take_notices_in_order(session *self) {
    pthread_mutex_lock(&self->lock);
    notice *newest = self->notices, *oldest = NULL;
    self->notices = NULL;
    pthread_mutex_unlock(&self->lock);
    while (newest) {
        notice *moved = newest;
        newest = moved->next;
        moved->next = oldest;
        oldest = moved;
    }
    return oldest;
}

/* The warning filters may turn one into an exception. */
static bool give_notices(session *self) {
    for (notice *item = take_notices_in_order(self), *next; item; item = next) {
        if (!PyErr_Occurred()) Py_XDECREF(call_errors("warn", Py_BuildValue("(N)", text_of(item->message))));
        next = item->next;
        free(item);
    }
    return !PyErr_Occurred();
}

/* This runs on the thread that called the library, so an exception stays set until that call returns. */
static bool look_for_signals(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)task, (void)done, (void)total;
    const double seconds_between_looks = 0.05;
    session *self = context;
    double now = seconds_now();
    PyGILState_STATE state;
    if (now < self->next_look || !enter_python(&state)) return true;
    bool may_go_on = give_notices(self) && PyErr_CheckSignals() == 0;
    leave_python(state);
    self->next_look = may_go_on ? now + seconds_between_looks : 0;
    return may_go_on;
}

hr_observer session_observer(session *self) {
    return (hr_observer){self->is_quiet ? NULL : keep_notice, look_for_signals, self};
}

bool session_conclude(session *self, hr_status status, const hr_error *err) {
    if (!give_notices(self)) return false;
    if (status != HR_OK) raise_failure(status, err);
    return status == HR_OK;
}

bool session_shut(session *self) {
    self->is_shut = true;
    while (self->calls > 0) {
        PyThreadState *thread = PyEval_SaveThread();
        pause_briefly();
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals() != 0) return false;
    }
    return true;
}

static PyObject *session_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    int is_quiet;
    if (!PyArg_ParseTuple(args, "p", &is_quiet)) return NULL;
    session *self = (session *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    pthread_mutex_init(&self->lock, NULL);
    self->is_quiet = is_quiet;
    self->kept = PyList_New(0);
    if (!self->kept) Py_CLEAR(self);
    return (PyObject *)self;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Py_VISIT() needs these names. */
static int session_traverse(session *self, visitproc visit, void *arg) {
    Py_VISIT(self->kept);
    Py_VISIT(Py_TYPE((PyObject *)self));
    return 0;
}

static void session_dealloc(session *self) {
    PyObject_GC_UnTrack(self);
    for (notice *item = self->notices, *next; item; item = next) {
        next = item->next;
        free(item);
    }
    Py_XDECREF(self->kept);
    free_instance(self);
}

static PyType_Slot slots[] = {
    {Py_tp_new, session_new}, {Py_tp_traverse, session_traverse}, {Py_tp_dealloc, session_dealloc}, {0}};

PyType_Spec session_spec = {"headrace._native.Session", sizeof(session), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, slots};
