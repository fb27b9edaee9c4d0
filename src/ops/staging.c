#include "ops/staging.h"

static hr_status make_copies(hr_arena *arena, const hr_tensor *const *tensors, size_t slots,
                             const hr_tensor *const **out, hr_error *err) {
    const hr_tensor **list = hr_arena_array(arena, slots + 1, sizeof(hr_tensor *));
    hr_tensor *copies = hr_arena_array(arena, slots, sizeof *copies);
    if (!list || !copies) return hr_fail_memory(err);
    for (size_t i = 0; tensors[i]; i++) {
        HR_TRY(hr_tensor_alloc(&copies[i], tensors[i]->dtype, &tensors[i]->shape, arena, err));
        list[i] = &copies[i];
    }
    *out = list;
    return HR_OK;
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    (void)scratch_size;
    hr_kernel_call *staged = *call->state = hr_arena_copy(call->arena, call, sizeof *call);
    void **state = hr_arena_array(call->arena, 1, sizeof *state);
    if (!staged || !state) return hr_fail_memory(call->err);
    staged->state = state;
    size_t inputs = hr_op_input_slots(call->op, hr_tensor_list_length(call->in)), host_scratch = 0;
    HR_TRY(make_copies(call->arena, call->in, inputs, &staged->in, call->err));
    HR_TRY(make_copies(call->arena, call->out, hr_tensor_list_length(call->out), &staged->out, call->err));
    for (size_t i = 0; call->op->storage == HR_STORAGE_UPDATE && call->out[i]; i++)
        ((hr_tensor *)staged->out[i])->data = staged->in[i]->data;
    if (call->op->kernel->prepare) HR_TRY(call->op->kernel->prepare(staged, &host_scratch));
    staged->scratch = hr_arena_alloc(call->arena, HR_MAX(host_scratch, 64));
    return staged->scratch ? HR_OK : hr_fail_memory(call->err);
}

static hr_status copy_all(const hr_kernel_call *call, const hr_tensor *const *to,
                          const hr_tensor *const *from) {
    for (; *to; to++, from++)
        HR_TRY(hr_backend_copy(call->backend, (*to)->data, (*from)->data, hr_tensor_bytes(*to), call->err));
    return HR_OK;
}

static hr_status run(const hr_kernel_call *call) {
    hr_kernel_call *staged = *call->state;
    staged->err = call->err;
    HR_TRY(copy_all(call, staged->in, call->in));
    HR_TRY(hr_backend_wait(call->backend, call->err));
    HR_TRY(call->op->kernel->run(staged));
    return copy_all(call, call->out, staged->out);
}

const hr_kernel hr_staging_kernel = {.prepare = prepare, .run = run, .takes_halves = true};
