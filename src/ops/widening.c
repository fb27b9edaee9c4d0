#include "ops/widening.h"

#include "ops/elementwise.h"

enum { ALIGNMENT = 64 };

/* A cast, by the same backend, between a tensor and its float32 copy in the scratch. */
typedef struct {
    hr_kernel_call call;
    const hr_kernel *kernel;
    const hr_tensor *in[2], *out[2];
    hr_cast_params params;
    void *state;
} conversion;

typedef struct {
    hr_tensor copy;
    size_t offset;
    conversion *before, *after; /* either may be NULL */
} stand_in;

typedef struct {
    hr_kernel_call call;
    const hr_kernel *kernel;
    void *state;
    stand_in *stand_ins;
    size_t count, size; /* `size` is the scratch that the copies take */
} widening;

static bool has_halves(const hr_tensor *const *list) {
    for (; *list; list++)
        if (hr_dtype_is_half((*list)->dtype)) return true;
    return false;
}

bool hr_call_has_halves(const hr_kernel_call *call) {
    return has_halves(call->in) || has_halves(call->out);
}

static hr_status plan_conversion(const hr_kernel_call *outer, const hr_tensor *from, const hr_tensor *to,
                                 conversion **out) {
    conversion *cast = *out = hr_arena_alloc(outer->arena, sizeof *cast);
    if (!cast) return hr_fail_memory(outer->err);
    *cast = (conversion){.call = *outer, .in = {from}, .out = {to}, .params = {(int)to->dtype}};
    cast->call.op = &hr_op_cast;
    cast->call.params = &cast->params;
    cast->call.in = cast->in;
    cast->call.out = cast->out;
    cast->call.state = &cast->state;
    size_t scratch_size;
    HR_TRY(hr_kernel_select(&cast->call, &cast->kernel, &scratch_size));
    assert(scratch_size == 0);
    return HR_OK;
}

static stand_in *add_stand_in(widening *plan, const hr_tensor *original) {
    stand_in *added = &plan->stand_ins[plan->count++];
    *added = (stand_in){{HR_F32, original->shape, NULL}, .offset = plan->size};
    plan->size += HR_ROUND_UP(hr_tensor_bytes(&added->copy), ALIGNMENT);
    return added;
}

static hr_status replace_halves(const hr_kernel_call *call, widening *plan, const hr_tensor **in,
                                const hr_tensor **out) {
    size_t outputs = hr_tensor_list_length(call->out);
    bool updates = call->op->storage == HR_STORAGE_UPDATE;
    for (size_t i = 0; call->in[i]; i++) {
        in[i] = call->in[i];
        if (!hr_dtype_is_half(in[i]->dtype)) continue;
        stand_in *wide = add_stand_in(plan, in[i]);
        HR_TRY(plan_conversion(call, in[i], &wide->copy, &wide->before));
        in[i] = &wide->copy;
        if (!updates || i >= outputs) continue;
        HR_TRY(plan_conversion(call, &wide->copy, call->out[i], &wide->after));
        out[i] = &wide->copy;
    }
    for (size_t i = 0; i < outputs; i++) {
        if (!out[i]) out[i] = call->out[i];
        if (!hr_dtype_is_half(out[i]->dtype)) continue;
        stand_in *wide = add_stand_in(plan, out[i]);
        HR_TRY(plan_conversion(call, &wide->copy, out[i], &wide->after));
        out[i] = &wide->copy;
    }
    return HR_OK;
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    size_t inputs = hr_op_input_slots(call->op, hr_tensor_list_length(call->in)),
           outputs = hr_tensor_list_length(call->out);
    widening *plan = *call->state = hr_arena_array(call->arena, 1, sizeof *plan);
    stand_in *stand_ins = hr_arena_array(call->arena, inputs + outputs, sizeof *stand_ins);
    const hr_tensor **in = hr_arena_array(call->arena, inputs + 1, sizeof(hr_tensor *));
    const hr_tensor **out = hr_arena_array(call->arena, outputs + 1, sizeof(hr_tensor *));
    if (!plan || !stand_ins || !in || !out) return hr_fail_memory(call->err);
    *plan = (widening){.call = *call, .stand_ins = stand_ins};
    HR_TRY(replace_halves(call, plan, in, out));
    plan->call.in = in;
    plan->call.out = out;
    plan->call.state = &plan->state;
    HR_TRY(hr_kernel_select(&plan->call, &plan->kernel, scratch_size));
    *scratch_size += plan->size;
    return HR_OK;
}

static hr_status convert(conversion *cast, hr_error *err) {
    if (!cast) return HR_OK;
    cast->call.err = err;
    return cast->kernel->run(&cast->call);
}

static hr_status run(const hr_kernel_call *call) {
    widening *plan = *call->state;
    for (stand_in *wide = plan->stand_ins; wide < plan->stand_ins + plan->count; wide++) {
        wide->copy.data = (uint8_t *)call->scratch + wide->offset;
        HR_TRY(convert(wide->before, call->err));
    }
    plan->call.scratch = (uint8_t *)call->scratch + plan->size;
    plan->call.err = call->err;
    HR_TRY(plan->kernel->run(&plan->call));
    for (size_t i = 0; i < plan->count; i++) HR_TRY(convert(plan->stand_ins[i].after, call->err));
    return HR_OK;
}

const hr_kernel hr_widening_kernel = {.prepare = prepare, .run = run, .takes_halves = true};
