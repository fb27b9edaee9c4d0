#include "ops/families.h"
#include "ops/op.h"

#include <pthread.h>

#define DECLARE(name) extern hr_op_family hr_##name##_ops;
HR_EACH_OP_FAMILY(DECLARE)

#define LIST(name) hr_##name##_ops,
static const hr_op *const *const families[] = {HR_EACH_OP_FAMILY(LIST)};

enum { MOST_OPERATORS = 512 };

static const hr_descriptor *public_entries[MOST_OPERATORS], *all_entries[MOST_OPERATORS];
static hr_registry public_ops = {"operator", public_entries, 0}, all_ops = {"operator", all_entries, 0};
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void gather(void) {
    for (size_t i = 0; i < HR_COUNTOF(families); i++) {
        for (const hr_op *const *op = families[i]; *op; op++) {
            assert(all_ops.count < MOST_OPERATORS);
            all_entries[all_ops.count++] = &(*op)->descriptor;
            if (!(*op)->is_internal) public_entries[public_ops.count++] = &(*op)->descriptor;
        }
    }
}

const hr_registry *hr_op_registry(void) {
    pthread_once(&once, gather);
    return &public_ops;
}

const hr_registry *hr_internal_op_registry(void) {
    pthread_once(&once, gather);
    return &all_ops;
}
