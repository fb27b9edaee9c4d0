#include "train/optimizer/optimizer.h"
#include "train/registries.h"

#include <math.h>

/* Each schedule reads those that its descriptor lists. */
typedef struct {
    double warmup, start, end, power, factor;
    hr_number_list at;
} schedule_params;

static double rising_steps(const schedule_params *p, uint64_t steps) {
    return round(p->warmup * (double)steps);
}

static double between(double from, double to, double along) {
    return from + (to - from) * along;
}

static double half_cosine(double along) {
    return (1 - cos(M_PI * along)) / 2;
}

/* Defines NAME_share from NAME_curve, which takes how much of the run after the warm-up is over. */
#define DEFINE_SHARE(name)                                                                                   \
    static double name##_share(const void *params, uint64_t step, uint64_t steps) {                          \
        double now = (double)step, rising = rising_steps(params, steps);                                     \
        if (now < rising) return (now + 1) / rising;                                                         \
        return name##_curve(params, (now - rising) / ((double)steps - rising));                              \
    }

static double constant_curve(const schedule_params *p, double along) {
    (void)p, (void)along;
    return 1;
}

static double cosine_curve(const schedule_params *p, double along) {
    return between(1, p->end, half_cosine(along));
}

static double linear_curve(const schedule_params *p, double along) {
    return between(1, p->end, along);
}

static double polynomial_curve(const schedule_params *p, double along) {
    return between(p->end, 1, pow(1 - along, p->power));
}

static double exponential_curve(const schedule_params *p, double along) {
    return pow(p->end, along);
}

DEFINE_SHARE(constant)
DEFINE_SHARE(cosine)
DEFINE_SHARE(linear)
DEFINE_SHARE(polynomial)
DEFINE_SHARE(exponential)

static double step_share(const void *params, uint64_t step, uint64_t steps) {
    const schedule_params *p = params;
    double share = constant_share(params, step, steps);
    for (size_t i = 0; i < p->at.count; i++)
        if ((double)step >= round(p->at.values[i] * (double)steps)) share *= p->factor;
    return share;
}

static double one_cycle_share(const void *params, uint64_t step, uint64_t steps) {
    const schedule_params *p = params;
    double now = (double)step, peak = fmax(p->warmup * (double)steps - 1, 0), last = (double)steps - 1;
    if (now < peak) return between(p->start, 1, half_cosine(now / peak));
    return last > peak ? between(1, p->end, half_cosine((now - peak) / (last - peak))) : 1;
}

/* clang-format off */
#define WARMUP_PARAM(share) \
    {HR_PARAM(schedule_params, warmup, NUMBER), .fallback = (share), .max = 1, \
     .doc = "The fraction of the run over which the rate first rises."}
#define END_PARAM(share, least) \
    {HR_PARAM(schedule_params, end, NUMBER), .fallback = (share), .min = (least), .max = 1, \
     .doc = "The share of the learning rate that is left at the end."}
/* clang-format on */

static const hr_param constant_params[] = {WARMUP_PARAM("0")};
static const hr_param falling_params[] = {WARMUP_PARAM("0"), END_PARAM("0", 0)};
static const hr_param exponential_params[] = {WARMUP_PARAM("0"), END_PARAM("0.01", 1e-30)};

static const hr_param polynomial_params[] = {
    {HR_PARAM(schedule_params, power, NUMBER), .fallback = "2", .max = 100, .doc = "The exponent."},
    WARMUP_PARAM("0"),
    END_PARAM("0", 0),
};

static const hr_param step_params[] = {
    {HR_PARAM(schedule_params, at, NUMBERS), .max = 1, .min_count = 1,
     .doc = "The fractions of the run at which the rate drops."},
    {HR_PARAM(schedule_params, factor, NUMBER), .fallback = "0.1", .max = 1,
     .doc = "What each drop multiplies it by."},
    WARMUP_PARAM("0"),
};

static const hr_param one_cycle_params[] = {
    WARMUP_PARAM("0.3"),
    {HR_PARAM(schedule_params, start, NUMBER), .fallback = "0.04", .max = 1,
     .doc = "The share of the learning rate that the first step takes."},
    END_PARAM("0.000004", 0),
};

#define SCHEDULE(name, params, doc)                                                                          \
    static const hr_schedule name##_schedule = {{#name, doc, HR_PARAMS(schedule_params, params)},            \
                                                name##_share}

SCHEDULE(constant, constant_params, "Keeps the learning rate as it is.");
SCHEDULE(cosine, falling_params, "Lowers the learning rate along half a cosine, however long the run is.");
SCHEDULE(linear, falling_params, "Lowers the learning rate in a line.");
SCHEDULE(polynomial, polynomial_params, "Lowers the learning rate as a power of what is left of the run.");
SCHEDULE(step, step_params, "Lowers the learning rate in drops.");
SCHEDULE(exponential, exponential_params, "Lowers the learning rate by the same factor at each step.");
SCHEDULE(one_cycle, one_cycle_params,
         "Raises and lowers the learning rate along cosines, as PyTorch's OneCycleLR does. Momentum stays.");

static const hr_descriptor *const schedules[] = {
    &constant_schedule.descriptor,   &cosine_schedule.descriptor, &linear_schedule.descriptor,
    &polynomial_schedule.descriptor, &step_schedule.descriptor,   &exponential_schedule.descriptor,
    &one_cycle_schedule.descriptor,
};

const hr_registry hr_schedule_registry = {"schedule", schedules, HR_COUNTOF(schedules)};
