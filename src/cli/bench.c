#include "bench_collectives.h"
#include "command.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double default_seconds = 2;

enum { ROWS_BETWEEN_REPORTS = 16 };

/* Not getrusage(), which would count what the parent process held before it started us. */
static uint64_t peak_resident_bytes(void) {
    FILE *file = fopen("/proc/self/status", "r");
    if (!file) return 0;
    char line[256];
    uint64_t kibibytes = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kibibytes = strtoull(line + strlen("VmHWM:"), NULL, 10);
    fclose(file);
    return kibibytes * 1024;
}

static hr_status drain_epoch(hr_iter *iter, const char *task, uint64_t *samples, hr_error *err) {
    for (uint64_t done = 0;; done++) {
        hr_row *row;
        hr_status status = hr_iter_next(iter, &row, err);
        if (!row) return status;
        *samples += hr_row_samples(row);
        hr_row_free(row);
        if (done % ROWS_BETWEEN_REPORTS == 0) show_progress(task, done, hr_iter_length(iter));
    }
}

static void report(const arguments *args, const hr_iter *iter, uint64_t samples, uint64_t epochs,
                   double seconds) {
    clear_progress();
    double rate = (double)samples / seconds;
    if (flag_value(args, "json"))
        printf("{\"samples_per_second\": %.1f, \"peak_rss_bytes\": %" PRIu64 ", \"samples\": %" PRIu64
               ", \"epochs\": %" PRIu64 ", \"seconds\": %.6f, \"threads\": %d}\n",
               rate, peak_resident_bytes(), samples, epochs, seconds, hr_iter_threads(iter));
    else
        printf("%.0f samples/s (%" PRIu64 " samples in %.2f s; threads %d; peak memory %.0f MB)\n", rate,
               samples, seconds, hr_iter_threads(iter), (double)peak_resident_bytes() / 1e6);
}

static hr_status measure(const arguments *args, hr_iter *iter, hr_error *err) {
    if (hr_iter_length(iter) == HR_ENDLESS || hr_iter_length(iter) == 0)
        return fail(err, HR_ERR_INVALID, "%s: bench times whole epochs, and this one is %s", input_name(args),
                    hr_iter_length(iter) ? "endless" : "empty");
    uint64_t most_epochs = flag_count(args, "epochs", HR_ENDLESS), untimed = 0, samples = 0, epochs = 0;
    double least_seconds = flag_number(args, "seconds", default_seconds), seconds = 0;

    hr_iter_set_epochs(iter, 0, 1); /* so that nothing of a timed epoch is prepared before the clock starts */
    hr_status status = drain_epoch(iter, "warm-up", &untimed, err);
    hr_iter_set_epochs(iter, 1, most_epochs);
    double start = seconds_now();
    for (; status == HR_OK && (most_epochs == HR_ENDLESS ? seconds < least_seconds : epochs < most_epochs);
         epochs++) {
        status = drain_epoch(iter, "bench", &samples, err);
        seconds = seconds_now() - start;
    }
    if (status == HR_OK) report(args, iter, samples, epochs, seconds);
    return status;
}

static hr_status run(const arguments *args, hr_error *err) {
    if (flag_value(args, "collectives")) return bench_collectives(args, err);
    if (!args->operands[0]) return fail(err, HR_ERR_INVALID, "bench needs INPUT, or --collectives");
    if (flag_value(args, "max-bytes")) return fail(err, HR_ERR_INVALID, "--max-bytes is for --collectives");
    if (flag_value(args, "epochs") && flag_value(args, "seconds"))
        return fail(err, HR_ERR_INVALID, "give --epochs or --seconds, not both");
    if (flag_count(args, "epochs", 1) == 0) return fail(err, HR_ERR_INVALID, "--epochs must be at least 1");
    hr_iter *iter;
    hr_status status = open_input(args, &iter, err);
    if (status == HR_OK) status = measure(args, iter, err);
    hr_iter_free(iter);
    return status;
}

static const flag flags[] = {
    {"epochs", FLAG_COUNT, "N", NULL, "Times exactly this many epochs."},
    {"seconds", FLAG_NUMBER, "S", NULL, "Times whole epochs until this long has passed; 2 by default."},
    {"collectives", FLAG_ON, NULL, NULL,
     "Instead of an INPUT: checks and times the collective operators, under mpirun."},
    {"max-bytes", FLAG_COUNT, "N", NULL, "The largest tensor for --collectives; 64 MiB by default."},
    JSON_FLAG,
    SHARD_FLAG,
    USAGE_FLAG,
    BAD_ROWS_FLAG,
    RUN_FLAGS,
};

const command bench_command = {
    "bench", "[INPUT]",      0,  1, "Measures samples a second and peak memory, after one untimed epoch.",
    flags,   COUNTOF(flags), run};
