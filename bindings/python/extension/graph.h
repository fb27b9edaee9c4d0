/* The part of headrace._native for graphs. */
#ifndef HEADRACE_NATIVE_GRAPH_H
#define HEADRACE_NATIVE_GRAPH_H

#include "native.h"

/* device.c */

typedef struct {
    PyObject ob_base;
    hr_device *handle;
    unsigned generation;
    pthread_mutex_t lock; /* recursive; it makes Python's threads take turns */
} device;

extern PyType_Spec device_spec;
extern PyTypeObject *device_type;

typedef struct {
    device *device;
    PyThreadState *thread;
} device_call;

/* Work on a device lies between these two, without the GIL. With a NULL device they do nothing. */
bool device_begin_call(device *self, device_call *call);
void device_end_call(const device_call *call);

/* graph.c */

typedef struct {
    PyObject ob_base;
    hr_graph *handle; /* NULL once a plan has taken it */
    device *device;   /* if it is eager */
    PyObject *kept;   /* a list of what it borrows */
} graph;

extern PyType_Spec graph_spec;
extern PyTypeObject *graph_type;

/* Shows Python a graph that the library owns, until it is taken back. `eager_on` may be NULL. */
graph *lend_graph(hr_graph *handle, device *eager_on);
void take_graph_back(graph *lent); /* NULL is allowed */

bool graph_is_open(const graph *self);

/* Raises the graph's failure, unless an exception is set already. */
bool graph_is_sound(const graph *self);

/* Free the result with PyMem_Free(). */
hr_ref *parse_refs(PyObject *list, size_t *count);

/* A list of (ref, dtype, shape), or the graph's failure. */
PyObject *describe_refs(const hr_graph *handle, const hr_ref *refs, size_t count);

/* layer.c: methods of a graph */

PyObject *graph_layer(graph *self, PyObject *args);

/* The variables that a layer starts with. It closes the graph. */
PyObject *graph_first_values(graph *self, PyObject *args);

/* control.c */

PyObject *graph_cond(graph *self, PyObject *args);
PyObject *graph_loop(graph *self, PyObject *args);
PyObject *graph_hook(graph *self, PyObject *args);
PyObject *graph_tap(graph *self, PyObject *args);

/* net.c */

extern PyType_Spec net_spec;
extern PyTypeObject *net_type;

/* plan.c */

extern PyType_Spec plan_spec;

#endif
