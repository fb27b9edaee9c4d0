/* headrace._native: the C interface as it is, for the package to build on. It holds no policy.
 * Unless it says otherwise, a function here needs the GIL, and fails with an exception set. */
#ifndef HEADRACE_NATIVE_H
#define HEADRACE_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <headrace/headrace.h>
#include <pthread.h>
#include <stdatomic.h>

/* interpreter.c: calling Python from the library's threads, up to the interpreter's exit and after a fork. */

/* Takes the GIL on any thread. Returns false, without it, once the interpreter is exiting. */
bool enter_python(PyGILState_STATE *state);
void leave_python(PyGILState_STATE state);

/* Goes up in the child of each fork. What an earlier generation made has lost its threads, and may be locked.
 */
unsigned process_generation(void);
void watch_forks(void);

bool interpreter_is_exiting(void);
PyObject *begin_exit(PyObject *module, PyObject *unused);

/* Without the GIL. */
void pause_briefly(void);
double seconds_now(void);

/* session.c: what one run shares with its workers. It outlives them. */

typedef struct notice notice;

typedef struct {
    PyObject ob_base;
    PyObject *kept;       /* a list of what the workers borrow */
    atomic_int calls;     /* of Python functions, under way */
    atomic_bool is_shut;  /* further calls are refused */
    pthread_mutex_t lock; /* guards `notices` */
    notice *notices;      /* newest first */
    bool is_quiet;        /* it drops notices */
    double next_look;     /* when to look for signals again */
} session;

extern PyType_Spec session_spec;
extern PyTypeObject *session_type;

hr_observer session_observer(session *self);

/* Refuses further calls and waits for those under way. A signal can end the wait. */
bool session_shut(session *self);

/* After the library has returned: gives its notices as warnings, and raises its failure if there is one. */
bool session_conclude(session *self, hr_status status, const hr_error *err);

/* Always returns NULL. */
PyObject *raise_failure(hr_status status, const hr_error *err);

/* For a method whose only result is its status. */
PyObject *none_or_failure(hr_status status, const hr_error *err);

/* values.c: a value crosses as (dtype, shape, elements), the last being a buffer or a list of strings or
 * bytes.
 */

extern PyType_Spec memory_spec;
extern PyTypeObject *memory_type;

/* The row's values, in place. Takes the row, also on failure. */
PyObject *values_of_row(hr_row *row, size_t count);
PyObject *copy_of_value(const hr_tensor *tensor);

/* Returns the object that keeps out->data valid. */
PyObject *borrow_value(PyObject *value, hr_tensor *out);

/* The same for a list of `count` values. Free *out with PyMem_Free(), also on failure. */
PyObject *borrow_values(PyObject *values, size_t count, hr_tensor **out);

/* A column is (name, dtype, shape). The results borrow their names, and are freed with PyMem_Free(). */
hr_column *parse_columns(PyObject *list, size_t *count);
const char **parse_texts(PyObject *list, size_t *count);
PyObject *describe_column(const hr_column *column);
PyObject *describe_shape(const hr_shape *shape);

/* Zeroed room for as many elements as the list has. Free it with PyMem_Free(). */
void *room_for_list(PyObject *list, size_t element_size, size_t *count);

/* Both take `item`, which may be NULL, and on failure clear the list or the dict. */
void put_in_list(PyObject **list, size_t index, PyObject *item);
void put_in_dict(PyObject **dict, const char *name, PyObject *item);

/* Bytes that are not UTF-8 are kept, as in file names. */
PyObject *text_of(const char *text);

/* For a string that the library made, or NULL, which gives None. Frees it. */
PyObject *take_text(char *text);

/* arguments.c: a converter for "O&", from a dict of bytes (text), lists of bytes, and str (JSON). */
int parse_arguments(PyObject *dict, void *list);
void free_arguments(hr_arg *list);

/* callbacks.c */

typedef struct {
    session *session;
    PyObject *function;
    size_t input_count;
    bool is_random;
} callback;

/* A copy that lives, as its function does, for as long as its session. */
callback *keep_callback(callback model);

hr_status call_source(void *context, uint64_t row, hr_sample *sample, hr_error *err);
hr_status call_transform(void *context, const hr_tensor *inputs, hr_sample *outputs, hr_error *err);
hr_status call_predicate(void *context, const hr_tensor *inputs, bool *keep, hr_error *err);

/* pipeline.c, and jobs.c for its methods that read the whole of it */

typedef struct {
    PyObject ob_base;
    hr_pipeline *handle;
    session *session;
} pipeline;

extern PyType_Spec pipeline_spec;
extern PyTypeObject *pipeline_type;

PyObject *pipeline_convert(pipeline *self, PyObject *args);
PyObject *pipeline_index(pipeline *self, PyObject *args);
PyObject *pipeline_verify(pipeline *self, PyObject *args);

/* iterator.c, and iterator_reports.c for its methods that ask questions */

typedef struct {
    PyObject ob_base;
    hr_iter *handle; /* NULL once it is closed */
    session *session;
    unsigned generation;
    bool is_busy;   /* a thread is in the library with it; the GIL guards this */
    pthread_t user; /* that thread */
} iterator;

extern PyType_Spec iterator_spec;
extern PyTypeObject *iterator_type;

/* Whether it is open, and this process's. */
bool iterator_is_usable(const iterator *self);

/* A call that may take long lies between these two, without the GIL. The first fails with NULL. */
PyThreadState *iterator_begin_call(iterator *self);
bool iterator_end_call(iterator *self, PyThreadState *thread, hr_status status, const hr_error *err);

/* The same, for a call that drops the queue. The library would wait for the workers' Python functions where
 * no signal can reach, so this waits for them first. */
PyThreadState *iterator_begin_restart(iterator *self);

PyObject *iterator_layout(iterator *self, PyObject *unused);
PyObject *iterator_count(iterator *self, PyObject *unused);
PyObject *iterator_statistics(iterator *self, PyObject *unused);
PyObject *iterator_write_trace(iterator *self, PyObject *args);
PyObject *iterator_replay(iterator *self, PyObject *unused);
PyObject *iterator_preview(iterator *self, PyObject *args);

/* The last step of a type's deallocation. */
void free_instance(void *self);

#define METHOD(prefix, name, flags)                                                                          \
    { #name, (PyCFunction)prefix##_##name, flags, NULL }

#endif
