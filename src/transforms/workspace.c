#include "transforms/workspace.h"

#include <stdlib.h>

void hr_workspace_init(hr_workspace *work, unsigned cpu_flags) {
    *work = (hr_workspace){0};
    hr_dsp_init(&work->dsp, cpu_flags);
}

void hr_workspace_free(hr_workspace *work) {
    hr_arena_free(&work->scratch);
    free(work->jpeg);
    work->jpeg = NULL;
}
