/* Times a model on batches of random floats, and prints the median of its runs as a JSON object.
 *
 *   inference MODEL BATCH THREADS SECONDS */
#include <headrace/headrace.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WARM_UP_RUNS = 2, LEAST_RUNS = 3, MOST_RUNS = 4096 };

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static hr_status time_runs(hr_predictor *predictor, const hr_tensor *input, double seconds, hr_error *err) {
    static double times[MOST_RUNS];
    size_t count = 0;
    for (int warm = 0; count < MOST_RUNS && (count < LEAST_RUNS || seconds > 0); warm++) {
        const hr_tensor *outputs;
        double start = seconds_now();
        hr_status status = hr_predictor_run(predictor, input, 1, &outputs, err);
        if (status != HR_OK) return status;
        if (warm < WARM_UP_RUNS) continue;
        times[count] = seconds_now() - start;
        seconds -= times[count++];
    }
    qsort(times, count, sizeof *times, compare_times);
    printf("{\"seconds\": %g, \"least_seconds\": %g}\n", times[count / 2], times[0]);
    return HR_OK;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: inference MODEL BATCH THREADS SECONDS\n", stderr);
        return 2;
    }
    hr_error err = {"out of memory"};
    hr_net *net;
    hr_predictor *predictor = NULL;
    hr_tensor input = {HR_F32, .data = NULL};
    hr_status status = hr_net_open(argv[1], NULL, &net, &err);
    if (status == HR_OK)
        status =
            hr_predictor_open(net, HR_ARGS(hr_int("threads", strtol(argv[3], NULL, 10))), &predictor, &err);
    if (status == HR_OK) {
        input.shape = hr_net_input(net, 0)->shape;
        input.shape.dims[0] = strtol(argv[2], NULL, 10);
        size_t count = hr_shape_count(&input.shape);
        float *values = input.data = calloc(count, sizeof *values);
        for (size_t i = 0; values && i < count; i++) values[i] = (float)(4 * drand48() - 2);
        status = values ? time_runs(predictor, &input, strtod(argv[4], NULL), &err) : HR_ERR_MEMORY;
    }
    if (status != HR_OK) fprintf(stderr, "inference: %s\n", err.message);
    free(input.data);
    hr_predictor_free(predictor);
    hr_net_free(net);
    return status != HR_OK;
}
