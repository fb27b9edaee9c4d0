/* What `headrace predict` does with a model's outputs: it prints a line for each row, or gathers arrays. */
#ifndef HR_CLI_PREDICTIONS_H
#define HR_CLI_PREDICTIONS_H

#include "arrays.h"

#include <jansson.h>

typedef struct {
    const hr_net *net;
    size_t output_count, top;
    json_t *classes; /* NULL if the model has no names for them */
    uint64_t rows;
    path_list files; /* none, if lines are printed */
    hr_tensor gathered[MOST_ARRAYS];
} predictions;

/* Heeds --output and --top. Free them also after a failure. */
hr_status begin_predictions(const arguments *args, const hr_net *net, predictions *out, hr_error *err);
void free_predictions(predictions *all);

/* `batch` is the pipeline's, or NULL. */
hr_status add_predictions(predictions *all, const hr_tensor *outputs, const hr_row *batch, hr_error *err);
hr_status save_predictions(const predictions *all, hr_error *err);

#endif
