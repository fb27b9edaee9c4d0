#include "engine/pipeline/statistics/model.h"

#include <math.h>

/* A consumer that waits for less than this share of its time is what sets the pace. */
static const double least_starved_share = 0.1;

/* Workers that would need less than this share of the time are being held back. */
static const double most_busy_share_of_held_workers = 0.75;

void hr_model_add(hr_model *model, hr_cost cost) {
    model->cpu = fmax(model->cpu + model->scale * cost.cpu, 0);
    model->waiting = fmax(model->waiting + model->scale * cost.waiting, 0);
}

void hr_model_save(hr_model *model, const hr_period *period, size_t activity, double share) {
    hr_cost cost = period->tallies[activity].own;
    hr_model_add(model, (hr_cost){.cpu = -share * cost.cpu, .waiting = -share * cost.waiting});
    if (hr_activity_is_serial(&period->activities->items[activity]))
        model->serial = fmax(model->serial - model->scale * share * hr_cost_seconds(cost), 0);
}

double hr_model_worker_seconds(const hr_model *model) {
    double by_threads = (model->cpu + model->waiting) / model->threads;
    double by_cores = (model->cpu + model->consumer_cpu) / model->cores;
    return model->slowdown * fmax(fmax(by_threads, by_cores), model->serial);
}

double hr_model_gain(const hr_model *model) {
    return fmax(hr_ratio(model->seconds, fmax(model->consumer, hr_model_worker_seconds(model))), 1);
}

/* Workers that were busy all the time took as long as the period, whatever the limits say. */
static void calibrate(hr_model *model, const hr_period *period) {
    const hr_readings *readings = &period->readings;
    double ideal = hr_model_worker_seconds(model);
    double busy =
        model->scale * fmax((readings->working + readings->dealing) / model->threads, readings->dealing);
    double needed = fmax(ideal, busy);
    bool depth_is_held = period->plan->prefetch > 0 || period->settings.lacks_memory;
    model->consumer_limits = readings->starved < least_starved_share * model->seconds;
    model->queue_limits = !model->consumer_limits && depth_is_held && readings->full > 0 &&
                          needed < most_busy_share_of_held_workers * model->seconds;
    bool workers_limit = !model->consumer_limits && !model->queue_limits;
    model->slowdown = hr_ratio(workers_limit ? model->seconds : needed, ideal);
}

hr_model hr_model_of(const hr_period *period) {
    const hr_readings *readings = &period->readings;
    hr_model model = {
        .seconds = readings->seconds,
        .scale = readings->made > 0 && readings->made_and_taken > 0
                     ? readings->made_and_taken / readings->made
                     : 1,
        .consumer = fmax(readings->seconds - readings->starved, 0),
        .threads = fmax(hr_ratio(readings->on_duty, readings->seconds), 1),
        .cores = (double)period->settings.cores,
        .slowdown = 1,
    };
    model.consumer_cpu = HR_CLAMP(readings->process_cpu - readings->cpu, 0, model.consumer * model.cores);
    for (size_t i = 0; i < period->activities->count; i++) hr_model_save(&model, period, i, -1);
    /* A slow consumer may live on a deep queue for a whole period, in which the workers then do nothing. */
    if (model.cpu + model.waiting == 0)
        model.cpu = readings->made_and_taken * period->settings.sample_seconds;
    calibrate(&model, period);
    return model;
}
