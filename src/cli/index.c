#include "command.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdio.h>

static hr_status run(const arguments *args, hr_error *err) {
    catch_interrupts();
    hr_pipeline *pipeline;
    uint64_t entries = 0;
    hr_status status = load_input(args, &pipeline, err);
    if (status == HR_OK) status = hr_index(pipeline, args->options, &entries, err);
    if (status == HR_OK) printf("%s: indexed %" PRIu64 " JPEGs\n", input_name(args), entries);
    hr_pipeline_free(pipeline);
    return status;
}

static const flag flags[] = {USAGE_FLAG, THREADS_FLAG};

const command index_command = {"index",
                               "INPUT",
                               1,
                               1,
                               "Writes a JPEG seek index beside record files, and leaves them as they are.",
                               flags,
                               COUNTOF(flags),
                               run};
