/* What this folder's files share within a process: locks that survive a fork, threads, and giving up a wait.
 */
#ifndef HR_CORE_REMOTE_PROCESS_H
#define HR_CORE_REMOTE_PROCESS_H

#include "core/error.h"

#include <pthread.h>
#include <stdatomic.h>

/* They are taken in this order, and never held while the network is waited for. */
typedef enum { HR_LOCK_FETCHES, HR_LOCK_CACHE, HR_LOCK_TABLES, HR_LOCK_COUNT } hr_remote_lock_id;

void hr_remote_lock(hr_remote_lock_id id);
void hr_remote_unlock(hr_remote_lock_id id);

/* Both go with HR_LOCK_FETCHES. */
typedef enum { HR_SIGNAL_WORK, HR_SIGNAL_DONE, HR_SIGNAL_COUNT } hr_remote_signal;

bool hr_remote_wait(hr_remote_signal signal, int milliseconds); /* false if the time ran out */
void hr_remote_wake_one(hr_remote_signal signal);
void hr_remote_wake_all(hr_remote_signal signal);

/* Changes in the child of a fork, which has neither its parent's threads nor any right to its connections. */
unsigned hr_remote_generation(void);

/* Around calls of libcurl, so that no fork copies a lock that it holds. */
void hr_remote_delay_forks(void);
void hr_remote_allow_forks(void);

/* Returns once every thread that was between those two has left. */
void hr_remote_await_library_calls(void);

/* Why a thread should stop waiting for a store. Either may be NULL. */
typedef struct {
    const atomic_bool *stop;
    const hr_observer *observer; /* is told of the wait, and may cancel */
} hr_interruption;

enum { HR_POLL_MILLISECONDS = 20 }; /* between two looks at that */

/* Sets the calling thread's, and returns the one that it had. */
hr_interruption hr_remote_interrupt_by(hr_interruption interruption);

HR_MUST_USE hr_status hr_remote_check_interruption(hr_error *err);
HR_MUST_USE hr_status hr_remote_sleep(double seconds, hr_error *err);

/* The thread takes none of the program's signals. */
bool hr_remote_start_thread(pthread_t *out, void *(*run)(void *), void *argument);

typedef hr_status (*hr_remote_task)(void *context, size_t index, hr_error *err);

/* Runs `count` tasks that mostly wait, many at a time. The first to fail interrupts the others. */
HR_MUST_USE hr_status hr_remote_run_all(size_t count, size_t most_threads, hr_remote_task task, void *context,
                                        hr_error *err);

#endif
