#include "support/helpers.h"

#include "core/cpu.h"
#include "core/file.h"
#include "core/path.h"
#include "core/random.h"
#include "support/test.h"

#include <ftw.h>
#include <pthread.h>
#include <stdio.h>

static hr_arena arena;
static char *own_folder;
static char notices[8192];
static pthread_mutex_t notices_lock = PTHREAD_MUTEX_INITIALIZER;

hr_arena *test_arena(void) {
    return &arena;
}

const char *test_path(const char *name) {
    if (!own_folder) {
        const char *parent = getenv("TMPDIR");
        own_folder = hr_arena_printf(&arena, "%s/headrace-test-XXXXXX", parent ? parent : "/tmp");
        ck_assert_ptr_nonnull(mkdtemp(own_folder));
    }
    return hr_path_join(&arena, own_folder, name);
}

const char *test_data_path(const char *name) {
    const char *folder = getenv("HEADRACE_TEST_DATA");
    return hr_path_join(&arena, folder ? folder : PROJECT_ROOT "/../shared/data", name);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

void test_clean_up(void) {
    if (own_folder) nftw(own_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    own_folder = NULL;
    notices[0] = '\0';
    hr_arena_free(&arena);
}

void test_write_file(const char *path, const void *data, size_t size) {
    hr_error err;
    ASSERT_OK(hr_make_folders(hr_path_folder(&arena, path), &err));
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(data, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

hr_span test_read_file(const char *path) {
    hr_error err;
    hr_span contents;
    ASSERT_OK(hr_read_whole_file(path, SIZE_MAX, &arena, &contents, &err));
    return contents;
}

uint8_t *test_random_bytes(size_t size, uint64_t seed) {
    uint8_t *bytes = hr_arena_alloc(&arena, size);
    hr_rng rng = hr_rng_derive(seed, 0, 0, 0);
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)hr_rng_next(&rng);
    return bytes;
}

static void collect_notice(void *context, const char *message) {
    (void)context;
    pthread_mutex_lock(&notices_lock);
    size_t used = strlen(notices);
    snprintf(notices + used, sizeof notices - used, "%s\n", message);
    pthread_mutex_unlock(&notices_lock);
}

const hr_observer *test_observer(void) {
    static const hr_observer observer = {.notice = collect_notice};
    return &observer;
}

const char *test_notices(void) {
    return notices;
}

int test_cpu_count(void) {
    return __builtin_popcount(hr_cpu_flags());
}

unsigned test_cpu_flags(int index) {
    unsigned flags = hr_cpu_flags();
    while (__builtin_popcount(flags) > index + 1) flags &= ~(1u << (31 - __builtin_clz(flags)));
    return flags;
}
