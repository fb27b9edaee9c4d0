#include "engine/pipeline/autotune.h"

#include <math.h>

static const double short_window = 0.015, calm_window = 0.1;

/* A review reads the scheduler's account of every thread, so with many threads it must be rarer. */
static const double short_window_a_thread = 0.0002, calm_window_a_thread = 0.005;

static const double first_pause = 1, longest_pause = 128;
static const double boldest_growth = 4, meekest_growth = 1.25;

/* More than one for each core, because threads that wake at random leave gaps. */
static const double runnable_threads_a_core = 2;

enum { SAMPLES_A_THREAD_TO_JUDGE_BY = 2 };

/* The queue may be unable to deepen, so a trial cannot wait for that for ever. */
enum { MOST_DEEPENINGS_A_TRIAL = 4 };

void hr_autotune_init(hr_autotune *tuner, size_t cores, size_t fixed_threads) {
    *tuner = (hr_autotune){
        .cores = cores,
        .threads = fixed_threads ? fixed_threads : cores,
        .threads_are_fixed = fixed_threads > 0,
        .least_window = short_window,
        .boldest_growth = boldest_growth,
    };
}

static double progress(const hr_readings *window) {
    return window->made + window->probed;
}

double hr_autotune_delay(const hr_autotune *tuner, const hr_readings *now) {
    hr_readings window = hr_readings_since(&tuner->window_start, now);
    if (window.seconds < tuner->least_window) return tuner->least_window - window.seconds;
    size_t samples_a_thread = tuner->phase == HR_AUTOTUNE_SETTLING ? 1 : SAMPLES_A_THREAD_TO_JUDGE_BY;
    if (progress(&window) >= (double)(samples_a_thread * tuner->threads)) return 0;
    return HR_MAX(window.seconds / 8, short_window / 4);
}

static bool is_starved(const hr_readings *window) {
    return window->starved > 0.05 * window->seconds;
}

/* Time without a core does not count, so a busy machine does not look like slow storage. Nor does the
 * dealer's, because no second thread could share its wait. */
static double blocked_seconds(const hr_readings *window) {
    return window->working - window->cpu - window->queued;
}

static bool lacks_threads(const hr_autotune *tuner, const hr_readings *window) {
    bool are_all_in_use = window->working + window->dealing > 0.6 * window->on_duty;
    bool cores_have_room = window->cpu < 0.95 * (double)tuner->cores * window->seconds;
    return is_starved(window) && are_all_in_use && cores_have_room &&
           blocked_seconds(window) > 0.1 * window->working;
}

static bool has_spare_threads(const hr_autotune *tuner, const hr_readings *window) {
    return tuner->threads > tuner->cores && is_starved(window) && window->working > 0.6 * window->on_duty &&
           blocked_seconds(window) < 0.03 * window->working;
}

/* Enough to fill the cores, or to feed the consumer with some to spare. */
static double growth_needed(const hr_autotune *tuner, const hr_readings *window) {
    const double least = 1e-9;
    double runnable = (window->cpu + window->queued) / window->seconds;
    double for_cores = runnable_threads_a_core * (double)tuner->cores / HR_MAX(runnable, least);
    double for_consumer = 1.5 * window->seconds / HR_MAX(window->seconds - window->starved, least);
    return HR_MIN(for_cores, for_consumer);
}

static bool grow(hr_autotune *tuner, const hr_readings *window, size_t most_threads) {
    double growth = HR_MIN(growth_needed(tuner, window), tuner->boldest_growth);
    size_t threads = HR_MIN((size_t)ceil(growth * (double)tuner->threads), most_threads);
    if (growth < meekest_growth || threads <= tuner->threads) return false;
    tuner->threads_before = tuner->threads;
    tuner->rate_before = progress(window) / window->seconds;
    tuner->threads = threads;
    tuner->deepenings_on_trial = 0;
    tuner->phase = HR_AUTOTUNE_SETTLING;
    tuner->least_window = 0;
    return true;
}

static double growth_on_trial(const hr_autotune *tuner) {
    return (double)tuner->threads / (double)tuner->threads_before;
}

static bool growth_helped(const hr_autotune *tuner, const hr_readings *window) {
    double least_gain = HR_MAX(1 + (growth_on_trial(tuner) - 1) / 10, 1.03);
    return !is_starved(window) || progress(window) / window->seconds > least_gain * tuner->rate_before;
}

/* A bold step that failed is tried again at half its size, and a small one only after a pause. */
static void step_back(hr_autotune *tuner, double now) {
    if (growth_on_trial(tuner) <= boldest_growth / 2) {
        tuner->pause = HR_CLAMP(2 * tuner->pause, first_pause, longest_pause);
        tuner->paused_until = now + tuner->pause;
    }
    tuner->boldest_growth = boldest_growth / 2;
    tuner->threads = tuner->threads_before;
}

/* Where workers lose their cores the queue fills unevenly too, but that is no reason to take more memory.
 * Threads that mostly wait for storage queue for the cores because they are many, which is another matter. */
static bool lacks_depth(const hr_readings *window) {
    bool loses_cores = window->queued > HR_MAX(0.15 * window->working, blocked_seconds(window));
    return is_starved(window) && window->full > 0.1 * window->seconds && !loses_cores;
}

static void watch_briefly(hr_autotune *tuner, hr_autotune_phase phase) {
    tuner->phase = phase;
    tuner->least_window = HR_MAX(short_window, short_window_a_thread * (double)tuner->threads);
}

bool hr_autotune_review(hr_autotune *tuner, const hr_readings *now, size_t most_threads) {
    hr_readings window = hr_readings_since(&tuner->window_start, now);
    tuner->window_start = *now;
    if (tuner->phase == HR_AUTOTUNE_SETTLING) {
        watch_briefly(tuner, HR_AUTOTUNE_JUDGING);
        return false;
    }
    if (tuner->phase == HR_AUTOTUNE_JUDGING) {
        if (!growth_helped(tuner, &window)) {
            /* Threads that stood idle behind one slow row have not had their trial. */
            bool stood_idle = is_starved(&window) && window.full > 0.3 * window.seconds;
            if (stood_idle && tuner->deepenings_on_trial++ < MOST_DEEPENINGS_A_TRIAL) return true;
            step_back(tuner, now->seconds);
            watch_briefly(tuner, HR_AUTOTUNE_WATCHING);
            return false;
        }
        tuner->pause = 0;
    }
    bool may_grow = !tuner->threads_are_fixed && now->seconds >= tuner->paused_until;
    if (may_grow && lacks_threads(tuner, &window) && grow(tuner, &window, most_threads)) return false;
    if (!tuner->threads_are_fixed && has_spare_threads(tuner, &window))
        tuner->threads = HR_MAX(tuner->threads / 2, tuner->cores);
    tuner->phase = HR_AUTOTUNE_WATCHING;
    tuner->least_window = HR_MAX(calm_window, calm_window_a_thread * (double)tuner->threads);
    return window.seconds >= calm_window && lacks_depth(&window);
}
