/* How a pipeline is run, as opposed to what it gives. */
#ifndef HR_ENGINE_PIPELINE_OPTIONS_H
#define HR_ENGINE_PIPELINE_OPTIONS_H

#include "core/params.h"

typedef struct {
    int64_t threads; /* 0: tuned, from one for each core */
    int device;
    int64_t rank, world;
    bool seek_index, fuse;
    int64_t memory; /* in MB; 0: the default */
    const char *bad_rows;
    bool statistics, trace;
} hr_run_options;

enum { HR_DEVICE_CPU, HR_DEVICE_CUDA };

extern const char *const hr_device_names[];

/* For the descriptor of any struct that begins with an hr_run_options. */
/* clang-format off */
#define HR_RUN_PARAMS \
    {HR_PARAM(hr_run_options, threads, INT), .fallback = "null", .min = 1, .max = 1024, \
     .doc = "Worker threads. By default one for each core that affinity and control groups allow, and " \
            "more while they wait for storage."}, \
    {HR_PARAM(hr_run_options, device, CHOICE), .fallback = "\"cpu\"", .choices = hr_device_names, \
     .doc = "Where the batches go. With \"cuda\", the GPU also decodes the JPEGs that it can."}, \
    {HR_PARAM(hr_run_options, seek_index, BOOL), .fallback = "true", \
     .doc = "Whether the JPEG seek index is used, or made. It never changes the output."}, \
    {HR_PARAM(hr_run_options, fuse, BOOL), .fallback = "true", \
     .doc = "With false, each transform runs alone: the slow reference for the fused path."}, \
    {HR_PARAM(hr_run_options, memory, INT), .fallback = "null", .min = 1, .max = 1e9, \
     .doc = "The megabytes that queues, buffers and caches share. By default, a quarter of the memory that " \
            "the machine and control groups allow."}, \
    {HR_PARAM(hr_run_options, bad_rows, TEXT), .fallback = "null", \
     .doc = "A file to which a line of JSON is added for each row that is skipped or replaced."}
/* clang-format on */

/* The options of hr_iter_open() and of hr_convert(). */
extern const hr_descriptor hr_iter_options_descriptor, hr_convert_options_descriptor;

#endif
