/* Charging the making of a value to its activities, and a decoder's reads to its source. */
#include "dataset/cache/flat_value.h"
#include "engine/pipeline/evaluator.h"
#include "engine/pipeline/statistics/timer.h"

/* A smaller one may be left out of a seek index, so its walk is no sign that the index is missing. */
enum { SMALLEST_INDEXED_JPEG = 8000 };

static _Thread_local hr_timer *thread_timer;

void hr_meter_note_next_run(void) {
    if (thread_timer) hr_timer_call(thread_timer, thread_timer->activity + 1);
}

static void count_picture(hr_timer *timer, size_t activity, const hr_encoded *picture) {
    hr_tally *tally = &timer->ledger->tallies[activity];
    if (picture->walked && picture->bytes.size >= SMALLEST_INDEXED_JPEG)
        hr_timer_count(timer, &tally->walked);
    else if (picture->seek_entry.size > 0)
        hr_timer_count(timer, &tally->sought);
}

void hr_meter_note_picture(const hr_encoded *picture) {
    hr_timer *timer = thread_timer;
    if (!timer || timer->decoded_source == HR_NO_ACTIVITY) return;
    count_picture(timer, timer->activity, picture);
    count_picture(timer, timer->decoded_source, picture);
}

typedef struct {
    hr_timer *timer;
    size_t source, decoder;
} decoder_reads;

static void before_read(void *context) {
    decoder_reads *reads = context;
    reads->decoder = reads->timer->activity;
    hr_timer_call(reads->timer, reads->source);
}

static void after_read(void *context) {
    decoder_reads *reads = context;
    hr_timer_end_span(reads->timer);
    hr_timer_start_span(reads->timer, reads->decoder);
}

static size_t decoded_source(const hr_evaluator *evaluator, const hr_value *value) {
    if (!hr_value_decodes_first(value)) return HR_NO_ACTIVITY;
    const hr_value *origin = hr_value_origin(value->inputs.items[0], &evaluator->place);
    const hr_activities *activities = &evaluator->meter.timer->ledger->activities;
    return origin->kind == &hr_value_stored ? activities->of_value[origin->id] : HR_NO_ACTIVITY;
}

/* What the thread was watching for the value that asked for this one is put back afterwards. */
static hr_status make_watched(hr_evaluator *evaluator, const hr_value *value, size_t activity, void *into,
                              hr_error *err) {
    hr_timer *timer = evaluator->meter.timer, *outer_timer = thread_timer;
    size_t outer_source = timer->decoded_source;
    decoder_reads reads = {timer, decoded_source(evaluator, value), activity};
    hr_file_watcher watcher = {before_read, after_read, &reads};
    const hr_file_watcher *outer_watcher =
        hr_file_watch_reads(reads.source == HR_NO_ACTIVITY ? NULL : &watcher);
    timer->decoded_source = reads.source;
    thread_timer = timer;

    hr_timer_start_span(timer, activity);
    hr_status status = value->kind->make(evaluator, value, into, err);
    hr_timer_end_span(timer);

    thread_timer = outer_timer;
    timer->decoded_source = outer_source;
    hr_file_watch_reads(outer_watcher);
    return status;
}

static void note_size(hr_timer *timer, const hr_tensor *tensor, size_t value) {
    size_t bytes = hr_tensor_bytes(tensor) + hr_spanned_bytes(tensor);
    pthread_mutex_lock(&timer->ledger->lock);
    timer->ledger->sizes[value].count++;
    timer->ledger->sizes[value].bytes += (double)bytes;
    pthread_mutex_unlock(&timer->ledger->lock);
}

/* A source or a function makes several values at once, which are consecutive and share its activity. */
static void note_sizes(const hr_evaluator *evaluator, const hr_value *value) {
    hr_timer *timer = evaluator->meter.timer;
    const size_t *activities = timer->ledger->activities.of_value;
    for (size_t id = value->id - value->index;
         id < evaluator->plan->value_count && activities[id] == activities[value->id]; id++)
        if (id == value->id || evaluator->known[id]) note_size(timer, &evaluator->values[id], id);
}

hr_status hr_make_timed(hr_evaluator *evaluator, const hr_value *value, void *into, hr_error *err) {
    hr_timer *timer = evaluator->meter.timer;
    size_t activity = timer->ledger->activities.of_value[value->id], outer = timer->activity;
    if (activity == HR_NO_ACTIVITY) return value->kind->make(evaluator, value, into, err);
    hr_timer_end_span(timer);
    hr_timer_count(timer, &timer->ledger->tallies[activity].calls);
    hr_status status = make_watched(evaluator, value, activity, into, err);
    if (status == HR_OK) note_sizes(evaluator, value);
    hr_timer_start_span(timer, outer);
    return status;
}
