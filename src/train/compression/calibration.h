/* Finding the levels of a net's values by running it. */
#ifndef HR_TRAIN_COMPRESSION_CALIBRATION_H
#define HR_TRAIN_COMPRESSION_CALIBRATION_H

#include "engine/graph/net/net.h"
#include "train/compression/histogram.h"

typedef struct {
    int64_t rows, threads;
} hr_quantize_options;

extern const hr_descriptor hr_quantize_descriptor;

/* `out` has an entry for each of `values`, which are float32. */
HR_MUST_USE hr_status hr_calibrate(const hr_net *net, hr_text_list values, const hr_pipeline *pipeline,
                                   const hr_quantize_options *options, hr_levels *out, hr_error *err);

#endif
