#include "engine/pipeline/statistics/trace.h"

#include "core/cpu.h"
#include "core/json.h"
#include "core/stream_file.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Otherwise small outputs would fill the ring with nothing but the counter. */
static const double least_seconds_between_counts = 100e-6;

struct hr_trace {
    double origin;
    pthread_mutex_t lock; /* guards what follows */
    double last_count_time;
    size_t added;
    hr_event events[HR_TRACE_EVENTS];
};

hr_trace *hr_trace_create(void) {
    hr_trace *trace = calloc(1, sizeof *trace);
    if (!trace) return NULL;
    trace->origin = hr_seconds();
    pthread_mutex_init(&trace->lock, NULL);
    return trace;
}

void hr_trace_free(hr_trace *trace) {
    if (trace) pthread_mutex_destroy(&trace->lock);
    free(trace);
}

void hr_trace_add(hr_trace *trace, hr_event event) {
    pthread_mutex_lock(&trace->lock);
    bool is_count = event.kind == HR_EVENT_READY;
    if (!is_count || event.start - trace->last_count_time >= least_seconds_between_counts) {
        trace->events[trace->added++ % HR_TRACE_EVENTS] = event;
        if (is_count) trace->last_count_time = event.start;
    }
    pthread_mutex_unlock(&trace->lock);
}

void hr_trace_clear(hr_trace *trace) {
    pthread_mutex_lock(&trace->lock);
    trace->added = 0;
    pthread_mutex_unlock(&trace->lock);
}

typedef struct {
    FILE *file;
    const hr_activities *activities;
    double origin;
} writer;

static long long nanoseconds(const writer *to, double time) {
    return llround((time - to->origin) * 1e9);
}

/* The format counts microseconds. Whole numbers keep the nesting exact, and the locale's comma out. */
static void write_time(const writer *to, const char *key, long long time) {
    fprintf(to->file, ",\"%s\":%lld.%03lld", key, time / 1000, time % 1000);
}

static bool write_name(const writer *to, const hr_event *event) {
    static const char *const names[] = {
        [HR_EVENT_RUN] = "run",     [HR_EVENT_PROBE] = "probe",
        [HR_EVENT_DEAL] = "deal",   [HR_EVENT_WAIT] = "wait for data",
        [HR_EVENT_READY] = "queue",
    };
    const hr_activity *activity =
        event->kind == HR_EVENT_ACTIVITY ? &to->activities->items[event->number] : NULL;
    fprintf(to->file,
            "\"cat\":\"%s\",\"name\":", activity ? hr_activity_kind_name(activity->kind) : "engine");
    json_t *name = hr_json_text(activity ? activity->name : names[event->kind]);
    bool is_written = name && json_dumpf(name, to->file, JSON_ENCODE_ANY) == 0;
    json_decref(name);
    return is_written;
}

static bool write_event(const writer *to, const hr_event *event) {
    bool is_count = event->kind == HR_EVENT_READY;
    fprintf(to->file, ",\n{\"ph\":\"%s\",\"pid\":1,\"tid\":%zu,", is_count ? "C" : "X", event->thread + 1);
    if (!write_name(to, event)) return false;
    long long start = nanoseconds(to, event->start);
    write_time(to, "ts", start);
    if (!is_count) write_time(to, "dur", nanoseconds(to, event->end) - start);
    if (is_count || event->kind == HR_EVENT_RUN)
        fprintf(to->file, ",\"args\":{\"%s\":%zu}", is_count ? "ready" : "samples", event->number);
    return fputc('}', to->file) != EOF;
}

static void write_thread_names(const writer *to, const hr_event *events, size_t count) {
    static const char start[] = ",\n{\"ph\":\"M\",\"pid\":1,\"name\":\"thread_name\"";
    size_t workers = 0;
    for (size_t i = 0; i < count; i++) workers = HR_MAX(workers, events[i].thread);
    fprintf(to->file, "%s,\"tid\":1,\"args\":{\"name\":\"consumer\"}}", start);
    for (size_t i = 1; i <= workers; i++)
        fprintf(to->file, "%s,\"tid\":%zu,\"args\":{\"name\":\"worker %zu\"}}", start, i + 1, i);
}

typedef struct {
    writer to;
    const hr_event *events;
    size_t count;
} trace_file;

static bool write_events(FILE *stream, const void *context) {
    const trace_file *file = context;
    writer to = file->to;
    to.file = stream;
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"headrace\"}}",
          stream);
    write_thread_names(&to, file->events, file->count);
    for (size_t i = 0; i < file->count; i++)
        if (!write_event(&to, &file->events[i])) return false;
    fputs("\n]}\n", stream);
    return true;
}

/* A span comes before those within it. */
static int compare_events(const void *left, const void *right) {
    const hr_event *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

/* From a copy, so that the workers do not wait for the disk. */
hr_status hr_trace_write(hr_trace *trace, const hr_activities *activities, const char *path, hr_error *err) {
    hr_event *events = malloc(sizeof trace->events);
    if (!events) return hr_fail_memory(err);
    pthread_mutex_lock(&trace->lock);
    size_t count = HR_MIN(trace->added, HR_TRACE_EVENTS);
    for (size_t i = 0; i < count; i++) events[i] = trace->events[i];
    pthread_mutex_unlock(&trace->lock);
    qsort(events, count, sizeof *events, compare_events);
    trace_file file = {{NULL, activities, trace->origin}, events, count};
    hr_status status = hr_write_stream(path, true, write_events, &file, err);
    free(events);
    return status;
}
