#include "headrace/base.h"

#include <stdlib.h>

const char *hr_version(void) {
    return HR_VERSION_TEXT;
}

void hr_free(void *memory) {
    free(memory);
}
