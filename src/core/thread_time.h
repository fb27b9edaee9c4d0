/* Where a thread's time goes. What it spends neither computing nor queuing for a core, it spends blocked. */
#ifndef HR_CORE_THREAD_TIME_H
#define HR_CORE_THREAD_TIME_H

#include "core/common.h"

#include <pthread.h>

/* The processor time of a thread that has not been joined, and of the whole process. */
double hr_thread_cpu_seconds(pthread_t thread);
double hr_process_cpu_seconds(void);

/* The kernel's number for the calling thread. */
int hr_thread_number(void);

/* Whether one of our threads has a core or is queuing for one; false where the kernel does not say. */
bool hr_thread_is_runnable(int thread_number);

/* The scheduler's account of one of our threads: a descriptor, or -1 where the kernel keeps none. */
int hr_thread_account_open(int thread_number);
void hr_thread_account_close(int account);

/* How long the thread has been ready to run without having a core; 0 without an account. A wait is
 * counted only when it ends. */
double hr_thread_queued_seconds(int account);

typedef struct {
    double cpu, queued;
    uint64_t sleeps; /* how often it has blocked */
} hr_thread_accounts;

/* Of the calling thread, whose account this must be. It takes three system calls. */
hr_thread_accounts hr_thread_accounts_read(int account);

#endif
