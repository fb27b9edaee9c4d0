#include "native.h"

static bool parse_argument(PyObject *key, PyObject *value, hr_arg *out) {
    const char *name, *text;
    if (!PyArg_Parse(key, "s", &name)) return false;
    if (PyList_Check(value)) {
        size_t count = 0;
        const char **texts = parse_texts(value, &count);
        *out = hr_texts(name, texts, count);
        return texts != NULL;
    }
    bool is_text = PyBytes_Check(value);
    if (!PyArg_Parse(value, is_text ? "y" : "s", &text)) return false;
    *out = is_text ? hr_text(name, text) : hr_json(name, text);
    return true;
}

void free_arguments(hr_arg *list) {
    for (const hr_arg *arg = list; arg->name; arg++)
        if (arg->kind == HR_ARG_TEXTS) PyMem_Free((void *)arg->pointer);
    PyMem_Free(list);
}

/* It must be the last converter of its format, because nothing frees the list if a later one fails. */
int parse_arguments(PyObject *dict, void *list) {
    Py_ssize_t count = PyDict_Size(dict), position = 0;
    if (count < 0) return false;
    hr_arg *args = PyMem_Calloc((size_t)count + 1, sizeof *args);
    if (!args) return PyErr_NoMemory() != NULL;
    PyObject *key, *value;
    for (hr_arg *arg = args; PyDict_Next(dict, &position, &key, &value); arg++) {
        if (parse_argument(key, value, arg)) continue;
        free_arguments(args);
        return false;
    }
    *(hr_arg **)list = args;
    return true;
}
