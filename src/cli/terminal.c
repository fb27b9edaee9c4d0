#include "terminal.h"

#include "print.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
enum { WIDEST_PIPE = 1 << 20 }; /* what Linux allows by default */

static const double quiet_seconds = 0.3; /* short work shows nothing */
static const double terminal_interval = 0.1, log_interval = 30;

static atomic_bool interrupted, bar_is_showing;

static struct {
    char task[64];
    uint64_t first_done, done;
    double start, next_update;
} progress;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void clear_progress(void) {
    if (atomic_exchange(&bar_is_showing, false)) fputs("\r\033[K", stderr);
}

static void draw(uint64_t done, uint64_t total, double elapsed, bool as_bar) {
    double rate = (double)(done - progress.first_done) / elapsed;
    long left =
        rate > 0 && done < total && total < HR_UNKNOWN ? (long)((double)(total - done) / rate + 0.999) : 0;
    char figures[128];
    snprintf(figures, sizeof figures, "%" PRIu64 "/%" PRIu64 ", %ld:%02ld left", done, total, left / 60,
             left % 60);
    if (total >= HR_UNKNOWN) {
        fprintf(stderr, as_bar ? "\r%s: %" PRIu64 "\033[K" : "%s: %" PRIu64 "\n", progress.task, done);
        bar_is_showing = as_bar;
        return;
    }
    if (!as_bar) {
        fprintf(stderr, "%s: %s\n", progress.task, figures);
        return;
    }
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = (double)done * BAR_WIDTH >= (double)total * (i + 1) ? '#' : '-';
    fprintf(stderr, "\r%s [%s] %s\033[K", progress.task, bar, figures);
    bar_is_showing = true;
}

bool show_progress(const char *task, uint64_t done, uint64_t total) {
    if (total == 0) return !interrupted;
    double now = seconds_now();
    if (strncmp(task, progress.task, sizeof progress.task - 1) != 0 || done < progress.done) {
        snprintf(progress.task, sizeof progress.task, "%s", task);
        progress.first_done = done;
        progress.start = now;
        progress.next_update = now + (isatty(STDERR_FILENO) ? quiet_seconds : log_interval);
    }
    progress.done = done;
    if (done >= total) {
        clear_progress();
    } else if (now >= progress.next_update) {
        bool is_terminal = isatty(STDERR_FILENO);
        draw(done, total, now - progress.start, is_terminal);
        progress.next_update = now + (is_terminal ? terminal_interval : log_interval);
    }
    return !interrupted;
}

bool is_interrupted(void) {
    return interrupted;
}

/* A write to a full pipe would wait for a reader that may have stopped. With more room the line is finished,
 * so that a state can be saved after it. This does nothing to other kinds of output. */
static void widen_output_pipe(void) {
    int saved_errno = errno, size = fcntl(STDOUT_FILENO, F_GETPIPE_SZ);
    if (size > 0 && size < WIDEST_PIPE) fcntl(STDOUT_FILENO, F_SETPIPE_SZ, WIDEST_PIPE);
    errno = saved_errno;
}

static void on_signal(int number) {
    (void)number;
    interrupted = true;
    widen_output_pipe();
}

void catch_interrupts(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hang_up; /* nohup ignores it, and that must stand */
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

static void on_notice(void *context, const char *message) {
    (void)context;
    clear_progress();
    print_message(stderr, "headrace: warning: ", message);
}

static bool on_progress(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)context;
    return show_progress(task, done, total);
}

const hr_observer terminal_observer = {on_notice, on_progress, NULL};

static bool goes_on(void *context, const char *task, uint64_t done, uint64_t total) {
    (void)context, (void)task, (void)done, (void)total;
    return !interrupted;
}

const hr_observer barless_observer = {on_notice, goes_on, NULL};
