/* The module's functions for files of weights. */
#ifndef HEADRACE_NATIVE_WEIGHTS_H
#define HEADRACE_NATIVE_WEIGHTS_H

#include "native.h"

PyObject *module_read_weights(PyObject *module, PyObject *args);
PyObject *module_fill_weights(PyObject *module, PyObject *args);
PyObject *module_save_weights(PyObject *module, PyObject *args);

#endif
