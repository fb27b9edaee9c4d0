#include "train/parts.h"
#include "train/registries.h"

#include <math.h>

static double constant_share(const void *params, uint64_t step, uint64_t steps) {
    (void)params, (void)step, (void)steps;
    return 1;
}

static const hr_schedule constant = {{.name = "constant", .doc = "Keeps the learning rate as it is."},
                                     constant_share};

typedef struct {
    double warmup;
} cosine_params;

static double cosine_share(const void *params, uint64_t step, uint64_t steps) {
    const cosine_params *p = params;
    double now = (double)step, rising = round(p->warmup * (double)steps);
    if (now < rising) return (now + 1) / rising;
    return (1 + cos(M_PI * (now - rising) / ((double)steps - rising))) / 2;
}

static const hr_param cosine_param_list[] = {
    {HR_PARAM(cosine_params, warmup, NUMBER), .fallback = "0", .max = 1,
     .doc = "The fraction of the run over which the rate first rises in a line."},
};

static const hr_schedule cosine = {
    {"cosine", "Lowers the learning rate to zero along half a cosine, however long the run is.",
     HR_PARAMS(cosine_params, cosine_param_list)},
    cosine_share,
};

static const hr_descriptor *const schedules[] = {&constant.descriptor, &cosine.descriptor};

const hr_registry hr_schedule_registry = {"schedule", schedules, HR_COUNTOF(schedules)};
