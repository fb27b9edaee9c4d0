#include "core/cpu.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/update_template.h"

static const hr_update_loops *loops_for(const hr_kernel_call *call) {
    static const hr_update_loops portable = HR_UPDATE_LOOPS;
#ifdef __x86_64__
    if (hr_cpu_of(call)->cpu_flags & HR_CPU_AVX2) return &hr_update_loops_avx2;
#endif
    (void)call;
    return &portable;
}

/* One pass over a tensor. */
typedef struct {
    const hr_kernel_call *call;
    const hr_update_loops *loops;
    hr_update_run whole;
    hr_update_step step;
    hr_update_fn loop;
} update_pass;

static hr_update_run run_of(const update_pass *pass, hr_piece piece) {
    const hr_update_run *whole = &pass->whole;
    hr_update_run run = {whole->weight + piece.begin, .gradient = whole->gradient + piece.begin,
                         .count = piece.end - piece.begin};
    for (size_t i = 0; i < HR_MOST_UPDATE_STATES && whole->states[i]; i++)
        run.states[i] = whole->states[i] + piece.begin;
    return run;
}

static void update_piece(const void *context, hr_piece piece) {
    const update_pass *pass = context;
    hr_update_run run = run_of(pass, piece);
    pass->loop(pass->step, &run);
}

static void run_pass(const update_pass *pass, hr_piece_fn run) {
    hr_parallel_for(hr_cpu_of(pass->call)->pool, pass->whole.count, HR_ELEMENTS_A_PIECE, run, pass);
}

/* Sums are kept by piece in the scratch, and added in order. */
static double *sum_of_piece(const update_pass *pass, hr_piece piece) {
    return (double *)pass->call->scratch + piece.begin / HR_ELEMENTS_A_PIECE;
}

static double run_sum(const update_pass *pass, hr_piece_fn run) {
    run_pass(pass, run);
    const double *sums = pass->call->scratch;
    double total = 0;
    for (size_t i = 0; i < HR_CEIL_DIV(pass->whole.count, HR_ELEMENTS_A_PIECE); i++) total += sums[i];
    return total;
}

static hr_status prepare_sums(const hr_kernel_call *call, size_t *scratch_size) {
    size_t most = 0;
    for (const hr_tensor *const *in = call->in; *in; in++) most = HR_MAX(most, hr_shape_count(&(*in)->shape));
    *scratch_size = HR_CEIL_DIV(most, HR_ELEMENTS_A_PIECE) * sizeof(double);
    return HR_OK;
}

static void squares_piece(const void *context, hr_piece piece) {
    const update_pass *pass = context;
    *sum_of_piece(pass, piece) =
        pass->loops->sum_of_squares(pass->whole.gradient + piece.begin, piece.end - piece.begin);
}

static double sum_of_squares(const hr_kernel_call *call, const float *values, size_t count) {
    update_pass pass = {call, loops_for(call), .whole = {.gradient = values, .count = count}};
    return run_sum(&pass, squares_piece);
}

static hr_status global_norm(const hr_kernel_call *call) {
    double sum = 0;
    for (const hr_tensor *const *in = call->in; *in; in++)
        sum += sum_of_squares(call, (*in)->data, hr_shape_count(&(*in)->shape));
    *(float *)call->out[0]->data = (float)sqrt(sum);
    return HR_OK;
}

static void lamb_moments_piece(const void *context, hr_piece piece) {
    const update_pass *pass = context;
    hr_update_run run = run_of(pass, piece);
    *sum_of_piece(pass, piece) = pass->loops->lamb_moments(pass->step, &run);
}

static double weight_norm(const update_pass *pass) {
    return sqrt(sum_of_squares(pass->call, pass->whole.weight, pass->whole.count));
}

/* In both, a norm of zero leaves the step as it is, so that a weight can leave zero. */
static void scale_for_lamb(update_pass *pass) {
    double direction = sqrt(run_sum(pass, lamb_moments_piece)), weight = weight_norm(pass);
    if (weight > 0 && direction > 0) pass->step.rate *= (float)(weight / direction);
}

static void scale_for_lars(update_pass *pass, const hr_update_params *p) {
    double weight = weight_norm(pass);
    double gradient =
        fabsf(pass->step.scale) * sqrt(sum_of_squares(pass->call, pass->whole.gradient, pass->whole.count));
    if (weight == 0 || gradient == 0) return;
    float ratio = (float)(p->trust * weight / (gradient + p->weight_decay * weight + p->epsilon));
    pass->step.scale *= ratio;
    pass->step.decay *= ratio;
}

/* Does what comes before the last pass, and gives that pass's loop; NULL if there is nothing to do. */
static hr_update_fn lead_up(hr_update_code code, update_pass *pass) {
    const hr_update_loops *loops = pass->loops;
    switch (code) {
    case HR_UPDATE_sgd: return loops->sgd;
    case HR_UPDATE_momentum: return loops->momentum;
    case HR_UPDATE_adam: return loops->adam;
    case HR_UPDATE_adam_weight_decay:
        pass->step.shrink = 1 - pass->step.rate * pass->step.decay;
        pass->step.decay = 0;
        return loops->adam;
    case HR_UPDATE_lamb: scale_for_lamb(pass); return loops->lamb_weights;
    case HR_UPDATE_lars: scale_for_lars(pass, pass->call->params); return loops->momentum;
    case HR_UPDATE_rms_prop: return loops->rms_prop;
    default: return pass->step.rate == 0 ? NULL : loops->ftrl; /* which divides by the rate */
    }
}

static hr_status update(const hr_kernel_call *call) {
    hr_update_code code = 0;
    while (hr_update_rules[code].op != call->op) code++;
    const hr_update_rule *rule = &hr_update_rules[code];
    const hr_tensor *const *rest = call->in + 1 + rule->state_count;
    const hr_tensor *gradient = *rest++, *rate = *rest++;
    int64_t number = rule->takes_step ? hr_tensor_integer(*rest++, 0) : 1;
    const hr_tensor *scale = rest[0], *proceed = rest[1];
    if (proceed && !hr_tensor_integer(proceed, 0)) return HR_OK;
    if (number < 1)
        return hr_fail(call->err, HR_ERR_TYPE, "the step is %" PRId64 ", but counts from 1", number);

    update_pass pass = {call, loops_for(call), .step = step_of(rule->takes_step, call->params, number)};
    pass.whole = (hr_update_run){call->out[0]->data, .gradient = gradient->data,
                                 .count = hr_shape_count(&gradient->shape)};
    for (size_t i = 0; i < rule->state_count; i++) pass.whole.states[i] = call->out[1 + i]->data;
    pass.step.rate = *(const float *)rate->data;
    pass.step.scale = scale ? *(const float *)scale->data : 1;
    pass.loop = lead_up(code, &pass);
    if (pass.loop) run_pass(&pass, update_piece);
    return HR_OK;
}

#define KERNEL(name, ...) {&hr_op_##name, .prepare = prepare_sums, .run = update},
const hr_kernel hr_update_kernels[] = {
    {&hr_op_global_norm, .prepare = prepare_sums, .run = global_norm},
    HR_EACH_UPDATE_RULE(KERNEL){0},
};
