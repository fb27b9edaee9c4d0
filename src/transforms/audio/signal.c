#include "transforms/audio/signal.h"

static hr_status require_floats(const hr_column *column, int least_rank, const char *expected,
                                hr_error *err) {
    if (column->dtype == HR_F32 && column->shape.rank >= least_rank) return HR_OK;
    if (column->dtype != HR_BYTES) return hr_refuse_input(column, expected, err);
    return hr_fail(err, HR_ERR_INVALID,
                   "the input is bytes, expected %s; a file needs \"decode_audio\" first", expected);
}

hr_status hr_require_waveform(const hr_column *column, hr_error *err) {
    return require_floats(column, 1, "float32 [..., time]", err);
}

hr_status hr_require_spectrum(const hr_column *column, hr_error *err) {
    return require_floats(column, 2, "float32 [..., frequency, time]", err);
}

hr_status hr_infer_same_signal(const void *params, hr_column *column, hr_error *err) {
    (void)params;
    return hr_require_waveform(column, err);
}

size_t hr_outer_count(const hr_shape *shape, int inner) {
    size_t count = 1;
    for (int axis = 0; axis < shape->rank - inner; axis++) count *= (size_t)shape->dims[axis];
    return count;
}

const char *const hr_signal_ends_names[] = {[HR_PAD_CONSTANT] = "constant",
                                            [HR_PAD_EDGE] = "edge",
                                            [HR_PAD_REFLECT] = "reflect",
                                            [HR_PAD_SYMMETRIC] = "symmetric",
                                            NULL};

double hr_bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; term > sum * 1e-17; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}
