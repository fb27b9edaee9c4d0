#include "engine/graph/accelerated/mirrors.h"

#include <stdlib.h>

hr_status hr_mirror_take(hr_device *device, const hr_tensor *variable, hr_mirror **out, hr_error *err) {
    size_t size = hr_tensor_bytes(variable);
    hr_mirror *mirror = device->mirrors;
    while (mirror && (mirror->home != variable->data || mirror->size != size)) mirror = mirror->next;
    if (!mirror) {
        void *copy;
        HR_TRY(device->backend->accelerator->allocate(&copy, size, "a variable", err));
        mirror = malloc(sizeof *mirror);
        if (!mirror) {
            device->backend->accelerator->release(copy);
            return hr_fail_memory(err);
        }
        *mirror = (hr_mirror){variable->data, copy, size, .is_scalar = variable->shape.rank == 0,
                              .next = device->mirrors};
        device->mirrors = mirror;
    }
    mirror->users++;
    *out = mirror;
    return HR_OK;
}

static hr_status send_home(hr_device *device, hr_mirror *mirror, hr_error *err) {
    if (mirror->is_newer)
        HR_TRY(hr_backend_copy(device->backend, mirror->home, mirror->copy, mirror->size, err));
    mirror->is_newer = mirror->is_loaded = false;
    return HR_OK;
}

void hr_mirror_drop(hr_device *device, hr_mirror *mirror) {
    if (--mirror->users > 0) return;
    if (mirror->is_newer &&
        (send_home(device, mirror, NULL) != HR_OK || hr_backend_wait(device->backend, NULL) != HR_OK))
        device->has_lost_variable = true;
    hr_mirror **link = &device->mirrors;
    while (*link != mirror) link = &(*link)->next;
    *link = mirror->next;
    device->backend->accelerator->release(mirror->copy);
    free(mirror);
}

hr_status hr_mirror_load(hr_device *device, hr_mirror *mirror, hr_error *err) {
    if (mirror->is_newer || (mirror->is_loaded && !mirror->is_scalar)) return HR_OK;
    HR_TRY(hr_backend_copy(device->backend, mirror->copy, mirror->home, mirror->size, err));
    mirror->is_loaded = true;
    return HR_OK;
}

hr_status hr_device_bring_home(hr_device *device, hr_error *err) {
    hr_accelerator *accelerator = device->backend->accelerator;
    if (!accelerator) return HR_OK;
    if (device->has_lost_variable)
        return hr_fail(err, HR_ERR_IO, "a variable could not be read back from the GPU");
    HR_TRY(accelerator->enter(accelerator, err));
    for (hr_mirror *mirror = device->mirrors; mirror; mirror = mirror->next)
        HR_TRY(send_home(device, mirror, err));
    return accelerator->wait(accelerator, err);
}
