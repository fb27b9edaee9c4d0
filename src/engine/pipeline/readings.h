/* What a queue has counted since its first pop. Autotune and the statistics work on the difference of two. */
#ifndef HR_ENGINE_PIPELINE_READINGS_H
#define HR_ENGINE_PIPELINE_READINGS_H

typedef struct {
    double seconds;
    double starved; /* the consumer waited */
    double full;    /* a worker was idle for lack of room */

    double on_duty; /* these five are seconds too, summed over the workers */
    double working; /* on what any thread can do: filling runs and probing */
    double dealing; /* on what only one can */
    double cpu;
    double queued; /* for a core */
    double process_cpu;

    double made, probed;     /* samples, with those of other ranks that were evaluated */
    double made_and_taken;   /* of `made` */
    double outputs, samples; /* that the consumer took */
    double ready;            /* the outputs that were ready when the consumer asked, summed */
} hr_readings;

static inline hr_readings hr_readings_since(const hr_readings *then, const hr_readings *now) {
    return (hr_readings){
        .seconds = now->seconds - then->seconds,
        .starved = now->starved - then->starved,
        .full = now->full - then->full,
        .on_duty = now->on_duty - then->on_duty,
        .working = now->working - then->working,
        .dealing = now->dealing - then->dealing,
        .cpu = now->cpu - then->cpu,
        .queued = now->queued - then->queued,
        .process_cpu = now->process_cpu - then->process_cpu,
        .made = now->made - then->made,
        .probed = now->probed - then->probed,
        .made_and_taken = now->made_and_taken - then->made_and_taken,
        .outputs = now->outputs - then->outputs,
        .samples = now->samples - then->samples,
        .ready = now->ready - then->ready,
    };
}

#endif
