/* What starting and resuming cost on very large inputs. Each call measures one thing, so that the peak memory
 * is that thing's, and prints a JSON object.
 *
 *   scale start STAGE        the first shuffled batch of a billion rows; STAGE is "indexed" or "filtered"
 *   scale save STAGE FILE    makes the state for the next, and measures nothing
 *   scale resume STAGE FILE  the first batch after row 900 million; with the filter, after row 90 million
 *   scale write RECORDS      makes ten million rows of records, and measures nothing
 *   scale open RECORDS       their first shuffled batch
 *   scale cost COMMAND...    a command's CPU time; started from Python, it would inherit Python's peak memory
 *
 * A time runs from building the pipeline until the batch is in hand. */
#include <headrace/headrace.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 250, RECORD_ROWS = 10000000, SYNTHETIC_ROWS = 1000000000, RESUMED_ROW = 900000000 };

static double milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static double peak_megabytes(void) {
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    double kibibytes = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0) kibibytes = strtod(line + strlen("VmHWM:"), NULL);
    if (file) fclose(file);
    return kibibytes * 1024 / 1e6;
}

static hr_status open_shuffled(const char *input, hr_iter **out, hr_error *err) {
    bool is_filtered = strcmp(input, "filtered") == 0;
    hr_pipeline *pipeline = hr_pipeline_new();
    if (is_filtered || strcmp(input, "indexed") == 0)
        hr_pipeline_source(pipeline, "range", HR_ARGS(hr_int("count", SYNTHETIC_ROWS)));
    else
        hr_pipeline_source(pipeline, "mindrecord", HR_ARGS(hr_text("path", input)));
    hr_pipeline_stage(pipeline, "shuffle", NULL);
    if (is_filtered)
        hr_pipeline_stage(pipeline, "filter",
                          HR_ARGS(hr_text("column", "index"), hr_text("operator", ">="),
                                  hr_int("value", SYNTHETIC_ROWS / 20)));
    hr_pipeline_stage(pipeline, "batch", HR_ARGS(hr_int("size", BATCH)));
    hr_status status = hr_iter_open(pipeline, NULL, out, err);
    hr_pipeline_free(pipeline);
    return status;
}

static hr_status take_batch(hr_iter *iter, hr_error *err) {
    hr_row *row;
    hr_status status = hr_iter_next(iter, &row, err);
    if (status == HR_OK && (!row || hr_row_samples(row) != BATCH)) {
        snprintf(err->message, sizeof err->message, "there is no whole batch");
        status = HR_ERR_CORRUPT;
    }
    hr_row_free(row);
    return status;
}

static hr_status time_first_batch(const char *input, const char *state, hr_error *err) {
    double start = milliseconds_now();
    hr_iter *iter;
    hr_status status = open_shuffled(input, &iter, err);
    if (status == HR_OK && state) status = hr_iter_resume(iter, state, err);
    if (status == HR_OK) status = take_batch(iter, err);
    double elapsed = milliseconds_now() - start;
    if (status == HR_OK) printf("{\"milliseconds\": %.3f, \"megabytes\": %.1f}\n", elapsed, peak_megabytes());
    hr_iter_free(iter);
    return status;
}

static hr_status save_late_state(const char *input, const char *state, hr_error *err) {
    uint64_t row = strcmp(input, "filtered") == 0 ? RESUMED_ROW / 10 : RESUMED_ROW;
    hr_iter *iter;
    hr_status status = open_shuffled(input, &iter, err);
    if (status == HR_OK) hr_iter_seek(iter, 0, row / BATCH - 1);
    if (status == HR_OK) status = take_batch(iter, err);
    if (status == HR_OK) status = hr_iter_save(iter, state, err);
    hr_iter_free(iter);
    return status;
}

static hr_status write_records(const char *path, hr_error *err) {
    hr_pipeline *pipeline = hr_pipeline_new();
    hr_pipeline_source(pipeline, "range", HR_ARGS(hr_int("count", RECORD_ROWS)));
    hr_status status = hr_convert(pipeline, path, NULL, NULL, err);
    hr_pipeline_free(pipeline);
    return status;
}

static hr_status time_command(char **command, hr_error *err) {
    pid_t child = fork();
    if (child == 0) {
        execv(command[0], command);
        _exit(EXIT_FAILURE);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
        snprintf(err->message, sizeof err->message, "%s failed", command[0]);
        return HR_ERR_IO;
    }
    double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec);
    double microseconds = (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    printf("{\"milliseconds\": %.3f, \"megabytes\": %.1f}\n", seconds * 1e3 + microseconds * 1e-3,
           (double)usage.ru_maxrss * 1024 / 1e6);
    return HR_OK;
}

static hr_status run(int argc, char **argv, hr_error *err) {
    if (argc > 2 && strcmp(argv[1], "cost") == 0) return time_command(argv + 2, err);
    if (argc == 3 && strcmp(argv[1], "write") == 0) return write_records(argv[2], err);
    if (argc == 3 && (strcmp(argv[1], "start") == 0 || strcmp(argv[1], "open") == 0))
        return time_first_batch(argv[2], NULL, err);
    if (argc == 4 && strcmp(argv[1], "save") == 0) return save_late_state(argv[2], argv[3], err);
    if (argc == 4 && strcmp(argv[1], "resume") == 0) return time_first_batch(argv[2], argv[3], err);
    snprintf(err->message, sizeof err->message, "usage: see bench/scale.c");
    return HR_ERR_INVALID;
}

int main(int argc, char **argv) {
    hr_error err;
    if (run(argc, argv, &err) == HR_OK) return EXIT_SUCCESS;
    fprintf(stderr, "scale: %s\n", err.message);
    return EXIT_FAILURE;
}
