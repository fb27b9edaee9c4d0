/* The allocator, and the start of a thread, which also needs memory. */
#include "injector.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* It is found together with malloc(), because a later dlsym() may itself free an old message. */
static void (*next_free)(void *);

static bool fails(const char *call) {
    if (!next_free) next_free = NEXT(free);
    if (!injector_fails_allocation(call)) return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block) {
    if (block) injector_live_blocks++;
    return block;
}

/* With ASan this ends in a jump, since LeakSanitizer knows the loader's blocks by who called for them. */
#define ALLOCATE(name, ...)                                                                                  \
    (fails(#name) ? NULL : __asan_init ? NEXT(name)(__VA_ARGS__) : counted(NEXT(name)(__VA_ARGS__)))

void *malloc(size_t size) {
    return ALLOCATE(malloc, size);
}

void *calloc(size_t count, size_t size) {
    return ALLOCATE(calloc, count, size);
}

void *realloc(void *block, size_t size) {
    if (!block) return malloc(size);
    if (size > 0) return fails("realloc") ? NULL : NEXT(realloc)(block, size);
    free(block);
    return NULL;
}

void *aligned_alloc(size_t alignment, size_t size) {
    return ALLOCATE(aligned_alloc, alignment, size);
}

void *memalign(size_t alignment, size_t size) {
    return ALLOCATE(memalign, alignment, size);
}

int posix_memalign(void **out, size_t alignment, size_t size) {
    int code = fails("posix_memalign") ? ENOMEM : NEXT(posix_memalign)(out, alignment, size);
    if (code == 0) counted(*out);
    return code;
}

void free(void *block) {
    if (!block) return;
    injector_live_blocks--;
    next_free(block);
}

/* ASan's versions of these two would not come through malloc(). */
char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *strdup(const char *text) {
    return strndup(text, strlen(text));
}

typedef struct {
    void *(*function)(void *);
    void *argument;
} thread_start;

static void *run_thread(void *given) {
    thread_start start = *(thread_start *)given;
    free(given);
    injector_enter_thread();
    void *result = start.function(start.argument);
    injector_leave_thread();
    return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument) {
    thread_start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    *start = (thread_start){function, argument};
    injector_leave_thread(); /* ASan does not survive a failure in here */
    int code = NEXT(pthread_create)(thread, attributes, run_thread, start);
    injector_enter_thread();
    if (code != 0) free(start);
    return code;
}
