#include "engine/pipeline/muting.h"

#include "engine/pipeline/iter.h"

static void ignore(void *context, const char *message) {
    (void)context, (void)message;
}

void hr_iter_mute_bad_rows(hr_iter *iter, bool is_muted) {
    iter->hooks.report = is_muted ? ignore : NULL;
}
