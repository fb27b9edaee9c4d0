/* Writing one TensorBoard event file. Events gather in memory, and a lack of it shows at the next flush. */
#ifndef HR_TRAIN_RECORDING_EVENTS_H
#define HR_TRAIN_RECORDING_EVENTS_H

#include "core/buffer.h"
#include "train/recording/histogram.h"
#include "transforms/vision/pixels.h"

typedef struct {
    const char *path; /* borrowed; NULL unless it is open */
    int descriptor;
    hr_buffer pending;
} hr_events;

double hr_unix_time(void);

/* Readers discard what earlier files hold from `first_step` on. */
HR_MUST_USE hr_status hr_events_create(hr_events *events, const char *path, uint64_t first_step,
                                       hr_error *err);
void hr_events_free(hr_events *events);

/* What could not be written stays pending, so the file has no gap after a later success. */
HR_MUST_USE hr_status hr_events_flush(hr_events *events, hr_error *err);

void hr_events_scalar(hr_events *events, const char *tag, uint64_t step, double value);
void hr_events_histogram(hr_events *events, const char *tag, uint64_t step, hr_histogram histogram);
void hr_events_image(hr_events *events, const char *tag, uint64_t step, hr_span png, hr_size size,
                     int channels);
void hr_events_tensor(hr_events *events, const char *tag, uint64_t step, const hr_tensor *numbers);
void hr_events_graph(hr_events *events, hr_span graph_def);

#endif
