/* A preview of the batch that an iterator gives next, made beside its workers and without their notice. */
#ifndef HR_ENGINE_PIPELINE_REPLAY_PREVIEW_H
#define HR_ENGINE_PIPELINE_REPLAY_PREVIEW_H

#include "core/buffer.h"
#include "core/json.h"
#include "headrace/iter.h"
#include "transforms/vision/pixels.h"

typedef struct {
    hr_buffer png; /* empty if there is no batch to show, as at the end of an epoch */
    hr_size size;
    uint64_t number; /* of the batch */
    json_t *report;  /* as hr_preview() gives it, with one version of each row */
} hr_glimpse;

/* Small pictures get smaller cells. HR_ERR_INVALID if the plan has no pictures, or cannot make a row twice
 * without an effect. Free the glimpse even if this fails. */
HR_MUST_USE hr_status hr_glimpse_take(const hr_iter *iter, int rows, int largest_cell, hr_glimpse *out,
                                      hr_error *err);
void hr_glimpse_free(hr_glimpse *glimpse);

#endif
