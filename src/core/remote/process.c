#include "core/remote/process.h"

#include "core/cpu.h"

#include <signal.h>
#include <time.h>

enum { MOST_TASK_THREADS = 32, NANOSECONDS = 1000000000 };

static pthread_once_t is_set_up = PTHREAD_ONCE_INIT;
static pthread_mutex_t locks[HR_LOCK_COUNT];
static pthread_cond_t signals[HR_SIGNAL_COUNT];
static pthread_rwlock_t forking;
static unsigned generation;
static _Thread_local hr_interruption thread_interruption;

static void make_locks(void) {
    for (int i = 0; i < HR_LOCK_COUNT; i++) pthread_mutex_init(&locks[i], NULL);
    for (int i = 0; i < HR_SIGNAL_COUNT; i++) pthread_cond_init(&signals[i], NULL);
    forking = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static void before_fork(void) {
    pthread_rwlock_wrlock(&forking);
    for (int i = 0; i < HR_LOCK_COUNT; i++) pthread_mutex_lock(&locks[i]);
}

static void after_fork(void) {
    for (int i = 0; i < HR_LOCK_COUNT; i++) pthread_mutex_unlock(&locks[i]);
    pthread_rwlock_unlock(&forking);
}

/* The locks still count the parent's waiters, so they are made anew. */
static void after_fork_in_child(void) {
    after_fork();
    make_locks();
    generation++;
}

static void set_up(void) {
    make_locks();
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void hr_remote_lock(hr_remote_lock_id id) {
    pthread_once(&is_set_up, set_up);
    pthread_mutex_lock(&locks[id]);
}

void hr_remote_unlock(hr_remote_lock_id id) {
    pthread_mutex_unlock(&locks[id]);
}

bool hr_remote_wait(hr_remote_signal signal, int milliseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)milliseconds * 1000000;
    until = (struct timespec){until.tv_sec + nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
    return pthread_cond_timedwait(&signals[signal], &locks[HR_LOCK_FETCHES], &until) == 0;
}

void hr_remote_wake_one(hr_remote_signal signal) {
    pthread_cond_signal(&signals[signal]);
}

void hr_remote_wake_all(hr_remote_signal signal) {
    pthread_cond_broadcast(&signals[signal]);
}

unsigned hr_remote_generation(void) {
    return generation;
}

void hr_remote_delay_forks(void) {
    pthread_once(&is_set_up, set_up);
    pthread_rwlock_rdlock(&forking);
}

void hr_remote_allow_forks(void) {
    pthread_rwlock_unlock(&forking);
}

void hr_remote_await_library_calls(void) {
    pthread_rwlock_wrlock(&forking);
    pthread_rwlock_unlock(&forking);
}

hr_interruption hr_remote_interrupt_by(hr_interruption interruption) {
    hr_interruption previous = thread_interruption;
    thread_interruption = interruption;
    return previous;
}

hr_status hr_remote_check_interruption(hr_error *err) {
    if (thread_interruption.stop && atomic_load(thread_interruption.stop))
        return hr_fail(err, HR_ERR_CANCELLED, "cancelled");
    return hr_progress(thread_interruption.observer, "waiting for the store", 0, 0, err);
}

hr_status hr_remote_sleep(double seconds, hr_error *err) {
    double end = hr_seconds() + seconds;
    while (seconds > 0) {
        HR_TRY(hr_remote_check_interruption(err));
        double step = HR_MIN(seconds, HR_POLL_MILLISECONDS / 1000.0);
        nanosleep(&(struct timespec){.tv_nsec = (long)(step * NANOSECONDS)}, NULL);
        seconds = end - hr_seconds();
    }
    return HR_OK;
}

bool hr_remote_start_thread(pthread_t *out, void *(*run)(void *), void *argument) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool has_started = pthread_create(out, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

typedef struct {
    hr_remote_task task;
    void *context;
    size_t count, ended_threads; /* the latter under HR_LOCK_FETCHES */
    atomic_size_t next;
    atomic_bool has_failed;
    hr_status status;
    hr_error failure;
} task_list;

static void note_failure(task_list *list, hr_status status, const hr_error *err) {
    if (status == HR_OK || atomic_exchange(&list->has_failed, true)) return;
    list->status = status;
    list->failure = *err;
}

static void *run_tasks(void *argument) {
    task_list *list = argument;
    hr_remote_interrupt_by((hr_interruption){.stop = &list->has_failed});
    hr_error err;
    for (size_t index = list->next++; index < list->count && !list->has_failed; index = list->next++)
        note_failure(list, list->task(list->context, index, &err), &err);
    hr_remote_lock(HR_LOCK_FETCHES);
    list->ended_threads++;
    hr_remote_wake_all(HR_SIGNAL_DONE);
    hr_remote_unlock(HR_LOCK_FETCHES);
    return NULL;
}

hr_status hr_remote_run_all(size_t count, size_t most_threads, hr_remote_task task, void *context,
                            hr_error *err) {
    task_list list = {.task = task, .context = context, .count = count};
    pthread_t threads[MOST_TASK_THREADS];
    size_t started = 0, wanted = HR_MIN(HR_MIN(count, most_threads), HR_COUNTOF(threads));
    while (started < wanted && hr_remote_start_thread(&threads[started], run_tasks, &list)) started++;
    if (wanted > 0 && started == 0) return hr_fail(err, HR_ERR_MEMORY, "cannot start a thread");
    for (bool is_done = false; !is_done;) {
        hr_remote_lock(HR_LOCK_FETCHES);
        if (list.ended_threads < started) hr_remote_wait(HR_SIGNAL_DONE, HR_POLL_MILLISECONDS);
        is_done = list.ended_threads == started;
        hr_remote_unlock(HR_LOCK_FETCHES);
        hr_error cause;
        if (!is_done && !list.has_failed) note_failure(&list, hr_remote_check_interruption(&cause), &cause);
    }
    for (size_t i = 0; i < started; i++) pthread_join(threads[i], NULL);
    return list.has_failed ? hr_fail(err, list.status, "%s", list.failure.message) : HR_OK;
}
