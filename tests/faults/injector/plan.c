/* Counts the calls, decides which one fails, and writes the report. */
#include "injector.h"

#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef enum { NONE, ALLOCATION, ALLOCATIONS_FROM, IO, IO_FROM, KILL, FULL_DISK, KIND_COUNT } fault_kind;

static const char *const kind_names[KIND_COUNT] = {
    "none", "allocation", "allocations_from", "io", "io_from", "kill", "full_disk",
};

enum { DEEPEST_STACK = 24 };

static struct {
    fault_kind kind;
    long number;       /* of the call, from 1; or the bytes that fit */
    long microseconds; /* between that call and the kill */
    char folder[PATH_MAX];
    int report;
} plan;

static atomic_long allocations, io_calls, written_bytes;
static atomic_bool is_running, has_fired;
static struct timespec start_time;
static _Thread_local bool is_exposed __attribute__((tls_model("initial-exec")));

atomic_long injector_live_blocks, injector_open_files;

void __libc_freeres(void); /* NOLINT(bugprone-reserved-identifier) */

/* Unlike dprintf(), it allocates nothing. */
__attribute__((format(printf, 1, 2))) static void report(const char *format, ...) {
    char line[256];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (write(plan.report, line, strlen(line)) < 0) abort();
}

static void report_stack(const char *event, const char *detail) {
    bool was_exposed = is_exposed;
    is_exposed = false;
    void *frames[DEEPEST_STACK];
    report("%s %s\n", event, detail);
    backtrace_symbols_fd(frames, backtrace(frames, DEEPEST_STACK), plan.report);
    is_exposed = was_exposed;
}

static bool fire(const char *call) {
    if (!atomic_exchange(&has_fired, true)) report_stack("fired", call);
    return true;
}

static bool is_due(long number, fault_kind once, fault_kind from_then_on) {
    return (plan.kind == once && number == plan.number) ||
           (plan.kind == from_then_on && number >= plan.number);
}

bool injector_fails_allocation(const char *call) {
    return is_running && is_exposed && is_due(++allocations, ALLOCATION, ALLOCATIONS_FROM) && fire(call);
}

static void kill_after(long microseconds) {
    if (microseconds == 0) kill(getpid(), SIGKILL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec delay = {.it_value = {microseconds / 1000000, microseconds % 1000000 * 1000}};
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) abort();
    timer_settime(timer, 0, &delay, NULL);
}

bool injector_fails_io(const char *call) {
    if (!is_running) return false;
    long number = ++io_calls;
    if (plan.kind == KILL && number == plan.number && fire(call)) kill_after(plan.microseconds);
    return is_due(number, IO, IO_FROM) && fire(call);
}

size_t injector_take_room(const char *call, size_t size) {
    long left = plan.number - atomic_fetch_add(&written_bytes, (long)size);
    if (plan.kind != FULL_DISK || size == 0 || left >= (long)size) return size;
    fire(call);
    return left > 0 ? (size_t)left : 0;
}

void injector_enter_thread(void) {
    is_exposed = true;
}

void injector_leave_thread(void) {
    is_exposed = false;
}

bool injector_watches_path(const char *absolute) {
    size_t length = strlen(plan.folder);
    if (!is_running || strncmp(absolute, plan.folder, length) != 0) return false;
    return absolute[length] == '/' || absolute[length] == '\0';
}

static void report_crash(int number) {
    report_stack("crashed", sigabbrev_np(number));
    raise(number);
}

static void catch_crashes(void) {
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
    struct sigaction action = {.sa_handler = report_crash, .sa_flags = SA_RESETHAND | SA_NODEFER};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaction(numbers[i], &action, NULL);
}

/* Is registered before the loader's own handler, and so runs after every destructor. */
static void report_totals(int status, void *unused) {
    (void)status, (void)unused;
    is_running = false;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long microseconds =
        (now.tv_sec - start_time.tv_sec) * 1000000 + (now.tv_nsec - start_time.tv_nsec) / 1000;
    if (!__asan_init) __libc_freeres(); /* with ASan, LeakSanitizer looks instead */
    report("totals %ld %ld %ld %ld %ld %ld\n", (long)allocations, (long)io_calls, (long)written_bytes,
           __asan_init ? 0 : (long)injector_live_blocks, (long)injector_open_files, microseconds);
}

static void read_plan(const char *text) {
    size_t length = strcspn(text, " ");
    while (strlen(kind_names[plan.kind]) != length || strncmp(kind_names[plan.kind], text, length) != 0)
        if (++plan.kind == KIND_COUNT) abort();
    char *rest;
    plan.number = strtol(text + length, &rest, 10);
    plan.microseconds = strtol(rest, NULL, 10);
}

__attribute__((constructor)) static void start(void) {
    const char *folder = getenv("FAULT_FOLDER"), *path = getenv("FAULT_REPORT"), *text = getenv("FAULT_PLAN");
    if (!folder || !path) return;
    snprintf(plan.folder, sizeof plan.folder, "%s", folder);
    plan.report = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (plan.report < 0) abort();
    if (text) read_plan(text);
    unsetenv("FAULT_FOLDER"); /* a program that this one starts is left alone */

    void *frame;
    backtrace(&frame, 1); /* the first call loads a library */
    if (!__asan_init) catch_crashes();
    on_exit(report_totals, NULL);
    clock_gettime(CLOCK_MONOTONIC, &start_time);
    injector_enter_thread();
    is_running = true;
}
