/* Variables are the host's memory. On an accelerator each has a mirror, which all plans of the device share.
 */
#ifndef HR_ENGINE_GRAPH_ACCELERATED_MIRRORS_H
#define HR_ENGINE_GRAPH_ACCELERATED_MIRRORS_H

#include "engine/graph/device.h"

struct hr_mirror {
    void *home, *copy;
    size_t size, users;
    bool is_scalar;
    bool is_loaded; /* since the host could last have written it */
    bool is_newer;  /* than its home */
    hr_mirror *next;
};

/* Finds or makes the mirror of a variable with elements. */
HR_MUST_USE hr_status hr_mirror_take(hr_device *device, const hr_tensor *variable, hr_mirror **out,
                                     hr_error *err);
void hr_mirror_drop(hr_device *device, hr_mirror *mirror);

/* Before a run that reads it. */
HR_MUST_USE hr_status hr_mirror_load(hr_device *device, hr_mirror *mirror, hr_error *err);

#endif
