/* Files of weights. */
#include "weights.h"

PyObject *module_read_weights(PyObject *module, PyObject *args) {
    (void)module;
    const char *path, *name;
    if (!PyArg_ParseTuple(args, "y", &path)) return NULL;
    hr_weights *weights;
    hr_error err;
    PyThreadState *thread = PyEval_SaveThread();
    hr_status status = hr_weights_open(path, &weights, &err);
    PyEval_RestoreThread(thread);
    if (status != HR_OK) return raise_failure(status, &err);
    PyObject *list = PyList_New(0);
    hr_tensor tensor;
    for (size_t i = 0; list && (name = hr_weights_get(weights, i, &tensor)); i++) {
        PyObject *pair = Py_BuildValue("(NN)", text_of(name), copy_of_value(&tensor));
        if (!pair || PyList_Append(list, pair) != 0) Py_CLEAR(list);
        Py_XDECREF(pair);
    }
    hr_weights_free(weights);
    return list;
}

typedef struct {
    session *session;
    const char *path, **names;
    hr_tensor *tensors;
    size_t count;
    hr_arg *options;
} request;

/* `args` is (session, path, names, values, options). */
static PyObject *carry_out(PyObject *args, hr_status (*work)(const request *r, hr_error *err)) {
    request r = {0};
    PyObject *names, *values;
    if (!PyArg_ParseTuple(args, "O!yOOO&", session_type, &r.session, &r.path, &names, &values,
                          parse_arguments, &r.options))
        return NULL;
    r.names = parse_texts(names, &r.count);
    PyObject *keepers = r.names ? borrow_values(values, r.count, &r.tensors) : NULL;
    bool is_done = false;
    if (keepers) {
        hr_error err;
        PyThreadState *thread = PyEval_SaveThread();
        hr_status status = work(&r, &err);
        PyEval_RestoreThread(thread);
        is_done = session_conclude(r.session, status, &err);
    }
    Py_XDECREF(keepers);
    PyMem_Free(r.names);
    PyMem_Free(r.tensors);
    free_arguments(r.options);
    return is_done ? Py_NewRef(Py_None) : NULL;
}

static hr_status fill(const request *r, hr_error *err) {
    hr_weights *weights;
    hr_observer observer = session_observer(r->session);
    hr_status status = hr_weights_open(r->path, &weights, err);
    if (status == HR_OK)
        status = hr_weights_fill(weights, r->names, r->tensors, r->count, r->options, &observer, err);
    hr_weights_free(weights);
    return status;
}

static hr_status save(const request *r, hr_error *err) {
    return hr_weights_save(r->names, r->tensors, r->count, r->path, r->options, err);
}

PyObject *module_fill_weights(PyObject *module, PyObject *args) {
    (void)module;
    return carry_out(args, fill);
}

PyObject *module_save_weights(PyObject *module, PyObject *args) {
    (void)module;
    return carry_out(args, save);
}
