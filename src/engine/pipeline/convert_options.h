/* The options of hr_convert(), whose descriptor is hr_convert_options_descriptor. */
#ifndef HR_ENGINE_PIPELINE_CONVERT_OPTIONS_H
#define HR_ENGINE_PIPELINE_CONVERT_OPTIONS_H

#include "dataset/sink.h"
#include "engine/pipeline/options.h"

typedef struct {
    hr_run_options run;
    hr_sink_options sink;
    int format, resume;
    bool repack, all_ranks;
    int64_t max_side, quality, checkpoint_seconds;
} hr_convert_options;

/* Of those that shape the files. */
hr_digest hr_convert_options_digest(const hr_convert_options *options);

#endif
