#include "core/json_allocator.h"

#include "core/failure_watch.h"

#include <jansson.h>
#include <pthread.h>

static json_malloc_t former_allocate;

/* After one failure all later ones fail too, so that Jansson gives up instead of leaving something out. */
static void *allocate_for_jansson(size_t size) {
    void *memory = hr_watch_lacks_memory() ? NULL : former_allocate(size);
    if (!memory) hr_note_lack_of_memory();
    return memory;
}

static void hook_jansson(void) {
    json_free_t release;
    json_get_alloc_funcs(&former_allocate, &release);
    json_set_alloc_funcs(allocate_for_jansson, release);
}

/* Jansson may outlast a library that is unloaded. */
__attribute__((destructor)) static void unhook_jansson(void) {
    json_malloc_t allocate;
    json_free_t release;
    json_get_alloc_funcs(&allocate, &release);
    if (allocate == allocate_for_jansson) json_set_alloc_funcs(former_allocate, release);
}

void hr_hook_json_allocator(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hook_jansson);
}
