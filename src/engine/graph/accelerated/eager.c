/* An eager graph's tensors are the host's, so each operator's go to the accelerator and back. */
#include "engine/graph/accelerated/accelerated.h"

static size_t room_for(const hr_tensor *tensor) {
    return HR_ROUND_UP(hr_tensor_bytes(tensor), HR_ACCELERATOR_ALIGNMENT);
}

static hr_status run_in(uint8_t *room, hr_kernel_call *call, const hr_kernel *kernel, hr_error *err) {
    void **homes = hr_arena_array(call->arena, hr_tensor_list_length(call->out), sizeof *homes);
    if (!homes) return hr_fail_memory(err);
    for (hr_tensor *const *in = (hr_tensor *const *)call->in; *in; room += room_for(*in++)) {
        HR_TRY(hr_backend_copy(call->backend, room, (*in)->data, hr_tensor_bytes(*in), err));
        (*in)->data = room;
    }
    for (size_t i = 0; call->out[i]; room += room_for(call->out[i++])) {
        homes[i] = call->out[i]->data;
        assert(call->op->storage != HR_STORAGE_UPDATE || call->in[i]);
        ((hr_tensor *)call->out[i])->data = call->op->storage == HR_STORAGE_UPDATE ? call->in[i]->data : room;
    }
    call->scratch = room;
    HR_TRY(kernel->run(call));
    HR_TRY(hr_backend_wait(call->backend, err)); /* first, so that a fault leaves a variable as it was */
    for (size_t i = 0; call->out[i]; i++)
        HR_TRY(
            hr_backend_copy(call->backend, homes[i], call->out[i]->data, hr_tensor_bytes(call->out[i]), err));
    return hr_backend_wait(call->backend, err);
}

hr_status hr_device_run_on_copies(hr_device *device, hr_kernel_call *call, const hr_kernel *kernel,
                                  size_t scratch_size, hr_error *err) {
    hr_accelerator *accelerator = device->backend->accelerator;
    size_t size = HR_MAX(scratch_size, 1);
    for (const hr_tensor *const *in = call->in; *in; in++) size += room_for(*in);
    for (const hr_tensor *const *out = call->out; *out; out++) size += room_for(*out);
    HR_TRY(accelerator->enter(accelerator, err));
    hr_room room = device->eager_room; /* taken, since a user's kernel may evaluate operators too */
    device->eager_room = (hr_room){0};
    if (room.size < size) {
        accelerator->release(room.start);
        HR_TRY(accelerator->allocate(&room.start, size, "an operator", err));
        room.size = size;
    }
    hr_status status = run_in(room.start, call, kernel, err);
    accelerator->release(device->eager_room.start);
    device->eager_room = room;
    return status;
}
