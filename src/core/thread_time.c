#include "core/thread_time.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double read_clock(clockid_t clock) {
    struct timespec time;
    if (clock_gettime(clock, &time) != 0) return 0;
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double hr_thread_cpu_seconds(pthread_t thread) {
    clockid_t clock;
    return pthread_getcpuclockid(thread, &clock) == 0 ? read_clock(clock) : 0;
}

double hr_process_cpu_seconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static uint64_t count_sleeps(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? (uint64_t)usage.ru_nvcsw : 0;
}

int hr_thread_number(void) {
    return (int)syscall(SYS_gettid);
}

static int open_thread_file(int thread_number, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread_number, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool hr_thread_is_runnable(int thread_number) {
    int descriptor = open_thread_file(thread_number, "stat");
    if (descriptor < 0) return false;
    char line[128] = ""; /* "NUMBER (NAME) STATE ...", where the name may hold brackets */
    ssize_t length = read(descriptor, line, sizeof line - 1);
    close(descriptor);
    const char *name_end = length > 0 ? strrchr(line, ')') : NULL;
    return name_end && strncmp(name_end, ") R", strlen(") R")) == 0;
}

int hr_thread_account_open(int thread_number) {
    return open_thread_file(thread_number, "schedstat");
}

void hr_thread_account_close(int account) {
    if (account >= 0) close(account);
}

double hr_thread_queued_seconds(int account) {
    char line[96]; /* "RUNNING QUEUED SLICES", the first two in nanoseconds */
    ssize_t length = account >= 0 ? pread(account, line, sizeof line - 1, 0) : 0;
    if (length <= 0) return 0;
    line[length] = '\0';
    const char *queued = strchr(line, ' ');
    return queued ? (double)strtoull(queued, NULL, 10) * 1e-9 : 0;
}

hr_thread_accounts hr_thread_accounts_read(int account) {
    hr_thread_accounts accounts;
    accounts.cpu = read_clock(CLOCK_THREAD_CPUTIME_ID); /* first, because asking may end the thread's turn */
    accounts.sleeps = count_sleeps();
    accounts.queued = hr_thread_queued_seconds(account);
    return accounts;
}
