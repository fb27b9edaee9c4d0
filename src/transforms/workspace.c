#include "transforms/workspace.h"

#include <stdlib.h>

typedef struct hr_thread_state {
    struct hr_thread_state *next;
    const void *owner;
    void (*clear)(void *state);
    max_align_t bytes[];
} thread_state;

void *hr_workspace_state(hr_workspace *work, const void *owner, size_t size, void (*clear)(void *state)) {
    for (thread_state *state = work->states; state; state = state->next)
        if (state->owner == owner) return state->bytes;
    thread_state *state = calloc(1, sizeof *state + size);
    if (!state) return NULL;
    *state = (thread_state){work->states, owner, clear};
    work->states = state;
    return state->bytes;
}

void hr_workspace_init(hr_workspace *work, unsigned cpu_flags) {
    *work = (hr_workspace){0};
    hr_dsp_init(&work->dsp, cpu_flags);
}

void hr_workspace_free(hr_workspace *work) {
    while (work->states) {
        thread_state *state = work->states;
        work->states = state->next;
        if (state->clear) state->clear(state->bytes);
        free(state);
    }
    hr_arena_free(&work->scratch);
    free(work->jpeg);
    work->jpeg = NULL;
}
