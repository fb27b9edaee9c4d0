/* What an iterator can tell. The package calls count, replay and preview only on one that has not begun. */
#include "native.h"

static PyObject *list_columns(const hr_iter *handle) {
    size_t count;
    const hr_column *columns = hr_iter_columns(handle, &count);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) put_in_list(&list, i, describe_column(&columns[i]));
    return list;
}

static PyObject *list_classes(const hr_iter *handle) {
    size_t count;
    const char *const *classes = hr_iter_classes(handle, &count);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) put_in_list(&list, i, text_of(classes[i]));
    return list;
}

PyObject *iterator_layout(iterator *self, PyObject *unused) {
    (void)unused;
    if (!iterator_is_usable(self)) return NULL;
    const hr_iter *handle = self->handle;
    return Py_BuildValue("(NNNKK)", list_columns(handle), list_classes(handle),
                         PyBool_FromLong(hr_iter_batched(handle)), (unsigned long long)hr_iter_length(handle),
                         (unsigned long long)hr_iter_samples(handle));
}

PyObject *iterator_count(iterator *self, PyObject *unused) {
    PyThreadState *thread = iterator_begin_call(self);
    if (!thread) return NULL;
    hr_error err;
    hr_status status = hr_iter_count(self->handle, &err);
    return iterator_end_call(self, thread, status, &err) ? iterator_layout(self, unused) : NULL;
}

static PyObject *end_report(iterator *self, PyThreadState *thread, hr_status status, char *report,
                            const hr_error *err) {
    if (iterator_end_call(self, thread, status, err)) return take_text(report);
    hr_free(report);
    return NULL;
}

static PyObject *ask(iterator *self, hr_status (*question)(hr_iter *iter, char **report, hr_error *err)) {
    PyThreadState *thread = iterator_begin_call(self);
    if (!thread) return NULL;
    char *report;
    hr_error err;
    hr_status status = question(self->handle, &report, &err);
    return end_report(self, thread, status, report, &err);
}

PyObject *iterator_statistics(iterator *self, PyObject *unused) {
    (void)unused;
    return ask(self, hr_iter_statistics);
}

PyObject *iterator_replay(iterator *self, PyObject *unused) {
    (void)unused;
    return ask(self, hr_replay);
}

PyObject *iterator_write_trace(iterator *self, PyObject *args) {
    const char *path;
    PyThreadState *thread = PyArg_ParseTuple(args, "y", &path) ? iterator_begin_call(self) : NULL;
    if (!thread) return NULL;
    hr_error err;
    return end_report(self, thread, hr_iter_write_trace(self->handle, path, &err), NULL, &err);
}

PyObject *iterator_preview(iterator *self, PyObject *args) {
    const char *path;
    hr_arg *options;
    if (!PyArg_ParseTuple(args, "yO&", &path, parse_arguments, &options)) return NULL;
    PyObject *result = NULL;
    PyThreadState *thread = iterator_begin_call(self);
    if (thread) {
        char *report;
        hr_error err;
        hr_status status = hr_preview(self->handle, path, options, &report, &err);
        result = end_report(self, thread, status, report, &err);
    }
    free_arguments(options);
    return result;
}
