/* What converting and indexing share: making seek entries on the workers' threads. */
#ifndef HR_ENGINE_PIPELINE_INDEXING_H
#define HR_ENGINE_PIPELINE_INDEXING_H

#include "dataset/seek_sink.h"
#include "engine/pipeline/worker.h"

/* An hr_note_fn whose note is the value's seek entry. It needs no context. */
HR_MUST_USE hr_status hr_note_seek_entry(void *context, const hr_finished_value *finished, hr_span *note,
                                         hr_error *err);

void hr_notice_unindexed(const hr_observer *observer, hr_seek_totals totals);

#endif
