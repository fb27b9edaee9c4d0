/* Making a model smaller. Both functions change the net in place, and keep its inputs, outputs and metadata.
 * Nothing may be running it, and no plan made of it before may run afterwards. */
#ifndef HEADRACE_COMPRESSION_H
#define HEADRACE_COMPRESSION_H

#include "headrace/model.h"
#include "headrace/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Puts its convolutions and dense layers, and the values between them, into 8 bits. Their ranges come from
 * the batches of `calibration`, which have a column named as each input, or "image" for an only one.
 * Options: see `headrace help quantization`. After a failure the net can only be freed. */
HR_API HR_MUST_USE hr_status hr_net_quantize(hr_net *net, const hr_pipeline *calibration,
                                             const hr_arg *options, hr_error *err);

/* Sets this share of the weights of each convolution and dense layer to zero, the smallest first. They stay
 * dense, so the net is no smaller and no faster. After a failure it is unchanged. */
HR_API HR_MUST_USE hr_status hr_net_prune(hr_net *net, double sparsity, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
