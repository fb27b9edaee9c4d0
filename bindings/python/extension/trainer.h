/* The part of headrace._native for optimizers and the trainer. */
#ifndef HEADRACE_NATIVE_TRAINER_H
#define HEADRACE_NATIVE_TRAINER_H

#include "graph.h"

/* optimizer.c */

typedef struct {
    PyObject ob_base;
    hr_optimizer *handle;
} optimizer;

extern PyType_Spec optimizer_spec;
extern PyTypeObject *optimizer_type;

/* trainer.c */

PyObject *module_train(PyObject *module, PyObject *args);

#endif
