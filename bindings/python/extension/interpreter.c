#include "native.h"

#include <time.h>

static atomic_bool is_exiting;
static atomic_int threads_in_python;
static unsigned generation;

/* glibc's hook behind C++'s thread_local. Unlike the destructor of a pthread key, it runs while Python can
 * still find the thread's state, which is kept under such a key. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void drop_thread_state(void *unused) {
    (void)unused;
    PyGILState_STATE state;
    if (!enter_python(&state)) return;
    PyGILState_Release(PyGILState_LOCKED);
    leave_python(state);
}

bool enter_python(PyGILState_STATE *state) {
    threads_in_python++;
    if (is_exiting) {
        threads_in_python--;
        return false;
    }
    bool is_first_visit = PyGILState_GetThisThreadState() == NULL;
    *state = PyGILState_Ensure();
    /* A second hold keeps the state between calls, for speed and so that threading.local works. */
    if (is_first_visit && __cxa_thread_atexit_impl(drop_thread_state, NULL, &__dso_handle) == 0)
        PyGILState_Ensure();
    return true;
}

void leave_python(PyGILState_STATE state) {
    PyGILState_Release(state);
    threads_in_python--;
}

static void note_fork(void) {
    generation++;
    threads_in_python = 0;
}

void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

unsigned process_generation(void) {
    return generation;
}

bool interpreter_is_exiting(void) {
    return is_exiting;
}

void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* An exiting interpreter ends any thread that asks for the GIL, wherever it stands. So calls under way get a
 * moment to return; one that is stuck is left behind, as a daemon thread would be. */
PyObject *begin_exit(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    const double patience_seconds = 1;
    is_exiting = true;
    PyThreadState *thread = PyEval_SaveThread();
    double deadline = seconds_now() + patience_seconds;
    while (threads_in_python > 0 && seconds_now() < deadline) pause_briefly();
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}
