/* A library that is preloaded into a command to make its allocations and its file calls fail. It is driven by
 * tests/support/faults.py, through three variables:
 *
 *   FAULT_FOLDER  Only calls on files under this absolute path are counted and broken.
 *   FAULT_REPORT  The file that is told where the fault struck, where a crash was, and the totals.
 *   FAULT_PLAN    "KIND N [MICROSECONDS]", with a kind from plan.c; without it, calls are only counted.
 */
#ifndef TESTS_FAULTS_INJECTOR_H
#define TESTS_FAULTS_INJECTOR_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Each counts one call, and says whether it must fail. The second may instead kill the process. */
bool injector_fails_allocation(const char *call);
bool injector_fails_io(const char *call);

/* Takes room for a write, and returns how many of its bytes fit on the disk. */
size_t injector_take_room(const char *call, size_t size);

/* A thread gets faults only between these, so that those of a sanitizer's own set-up are spared. */
void injector_enter_thread(void);
void injector_leave_thread(void);

bool injector_watches_path(const char *absolute);

extern atomic_long injector_live_blocks, injector_open_files;

/* NULL unless the program has ASan. */
void __asan_init(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */

/* The function that ours hides. */
#define NEXT(name)                                                                                           \
    __extension__({                                                                                          \
        static void *_Atomic found;                                                                          \
        if (!found) found = dlsym(RTLD_NEXT, #name);                                                         \
        (__typeof__(name) *)found;                                                                           \
    })

#endif
