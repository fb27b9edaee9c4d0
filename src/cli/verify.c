#include "command.h"
#include "print.h"
#include "terminal.h"

#include <inttypes.h>
#include <stdio.h>

static void print_bad_row(void *context, const char *message) {
    (void)context;
    clear_progress();
    print_message(stdout, "", message);
}

static hr_status run(const arguments *args, hr_error *err) {
    hr_pipeline *pipeline;
    uint64_t rows = 0;
    hr_status status = load_input(args, &pipeline, err);
    if (status == HR_OK) status = hr_verify(pipeline, args->options, print_bad_row, NULL, &rows, err);
    if (status == HR_OK) printf("%" PRIu64 " rows, all good\n", rows);
    hr_pipeline_free(pipeline);
    return status;
}

static const flag flags[] = {USAGE_FLAG, RUN_FLAGS};

const command verify_command = {
    "verify", "INPUT",        1,  1, "Reads every row, decodes the pictures, and names each bad row.",
    flags,    COUNTOF(flags), run};
