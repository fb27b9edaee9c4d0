/* One kernel for every operator on each element, and for their chains. It takes a block of elements through
 * all the steps while the block is in the first-level cache. */
#include "ops/cpu/broadcast.h"
#include "ops/cpu/convert.h"
#include "ops/cpu/cpu.h"
#include "ops/shape.h"

enum { BLOCK_BYTES = 1024, MOST_REGISTERS = HR_MOST_OPERANDS + HR_MOST_STEPS };

typedef struct {
    const hr_kernel_call *call;
    hr_program program;
    hr_dtype lane_type;
    const hr_lane_fn *lanes;
    size_t input_count;
    hr_broadcast_map maps[HR_MOST_OPERANDS];
} machine;

static void run_piece(const void *context, hr_piece piece) {
    const machine *m = context;
    const hr_tensor *const *in = m->call->in, *out = m->call->out[0];
    _Alignas(64) uint8_t rooms[MOST_REGISTERS][BLOCK_BYTES];
    const void *registers[MOST_REGISTERS] = {0};
    size_t block = BLOCK_BYTES / hr_dtype_size(m->lane_type), out_size = hr_dtype_size(out->dtype);
    for (size_t first = piece.begin; first < piece.end; first += block) {
        size_t count = HR_MIN(block, piece.end - first), used = m->input_count;
        for (size_t i = 0; i < used; i++) {
            bool is_loaded = first > piece.begin && m->maps[i].rank == 1 && m->maps[i].strides[0] == 0;
            if (!is_loaded)
                registers[i] = hr_broadcast_read(&m->maps[i], in[i], first, count, m->lane_type, rooms[i]);
        }
        void *destination = (uint8_t *)out->data + first * out_size;
        for (size_t s = 0; s < m->program.step_count; s++, used++) {
            const hr_program_step *step = &m->program.steps[s];
            const uint8_t *sources = step->registers;
            bool is_final = s + 1 == m->program.step_count && out->dtype == m->lane_type;
            void *result = is_final ? destination : rooms[used];
            const void *operands[] = {registers[sources[0]], registers[sources[1]], registers[sources[2]]};
            m->lanes[step->function](result, operands, count);
            registers[used] = result;
        }
        hr_convert_numbers(destination, out->dtype, registers[used - 1], m->lane_type, count);
    }
}

static hr_status prepare(const hr_kernel_call *call, size_t *scratch_size) {
    (void)scratch_size;
    machine *m = *call->state = hr_arena_array(call->arena, 1, sizeof *m);
    if (!m) return hr_fail_memory(call->err);
    m->lane_type = HR_F32;
    for (size_t i = 0; call->in[i]; i++, m->input_count++) {
        m->maps[i] = hr_broadcast_map_of(&call->in[i]->shape, &call->out[0]->shape);
        if (hr_dtype_is_integer(call->in[i]->dtype)) m->lane_type = HR_I64;
    }
    if (call->op == &hr_op_fused) {
        m->program = *(const hr_program *)call->params;
        m->lane_type = HR_F32;
    } else if (call->op == &hr_op_broadcast_to) {
        m->lane_type = call->out[0]->dtype;
    } else {
        hr_program_step *step = &m->program.steps[m->program.step_count++];
        step->function = (uint8_t)hr_function_code_of(call->op);
        for (size_t i = 0; i < m->input_count; i++) step->registers[i] = (uint8_t)i;
    }
    m->lanes = m->lane_type == HR_F32 ? hr_cpu_of(call)->lanes->floats : hr_integer_lanes;
    return HR_OK;
}

static hr_status run(const hr_kernel_call *call) {
    machine *m = *call->state;
    m->call = call;
    hr_parallel_for(hr_cpu_of(call)->pool, hr_shape_count(&call->out[0]->shape), 2 * HR_ELEMENTS_A_PIECE,
                    run_piece, m);
    return HR_OK;
}

static void cast_piece(const void *context, hr_piece piece) {
    const hr_tensor *in = ((const hr_kernel_call *)context)->in[0],
                    *out = ((const hr_kernel_call *)context)->out[0];
    hr_convert_numbers((uint8_t *)out->data + piece.begin * hr_dtype_size(out->dtype), out->dtype,
                       (const uint8_t *)in->data + piece.begin * hr_dtype_size(in->dtype), in->dtype,
                       piece.end - piece.begin);
}

static hr_status cast(const hr_kernel_call *call) {
    return hr_cpu_for_each(call, hr_shape_count(&call->out[0]->shape), 1, cast_piece);
}

#define KERNEL(name, ...) {&hr_op_##name, NULL, prepare, run, .takes_halves = true, .works_in_place = true},

const hr_kernel hr_elementwise_kernels[] = {
    /* clang-format off */
    HR_EACH_FUNCTION(KERNEL)
    KERNEL(fused, )
    KERNEL(broadcast_to, )
    {&hr_op_cast, .run = cast, .takes_halves = true},
    {0},
    /* clang-format on */
};
