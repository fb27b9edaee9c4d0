#include "ops/variable.h"

#include "ops/build.h"

static hr_status infer_assign(const void *params, const hr_type *const *in, hr_type *out, hr_error *err) {
    (void)params;
    *out = *in[0];
    return hr_expect_type("the value", in[1], in[0], err);
}

static hr_ref assign_gradient(const hr_backward *use, size_t input) {
    return input == 1 ? use->out_gradient[0] : HR_NO_REF;
}

const hr_op hr_op_assign = {
    {.name = "assign", .doc = "Overwrites a variable, and gives its new value."},
    .inputs = "variable value",
    .storage = HR_STORAGE_UPDATE,
    .infer = infer_assign,
    .gradient = assign_gradient,
};

static void expand_change(const hr_use *use, hr_ref *out) {
    const hr_op *change = use->op == &hr_op_assign_add ? &hr_op_add : &hr_op_sub;
    *out =
        HR_OP(use->builder, assign, use->in[0], HR_APPLY(use->builder, change, NULL, use->in[0], use->in[1]));
}

const hr_op hr_op_assign_add = {
    {.name = "assign_add", .doc = "Adds to a variable, and gives its new value."},
    .inputs = "variable value",
    .updates_first = true,
    .expand = expand_change,
};

const hr_op hr_op_assign_sub = {
    {.name = "assign_sub", .doc = "Subtracts from a variable, and gives its new value."},
    .inputs = "variable value",
    .updates_first = true,
    .expand = expand_change,
};

hr_op_family hr_variable_ops = {&hr_op_assign, &hr_op_assign_add, &hr_op_assign_sub, NULL};
