#include "core/cpu.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static unsigned detect_flags(void) {
    unsigned flags = 0;
#if defined(__x86_64__)
    /* Every processor with these three has F16C and MOVBE, which older compilers cannot ask about. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        flags |= HR_CPU_AVX2;
    if (flags && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        flags |= HR_CPU_AVX512;
#elif defined(__aarch64__)
    flags |= HR_CPU_NEON;
#endif
    return flags;
}

unsigned hr_cpu_flags(void) {
    const char *cap = getenv("HEADRACE_ISA");
    if (cap && strcmp(cap, "scalar") == 0) return 0;
    if (cap && strcmp(cap, "avx2") == 0) return detect_flags() & HR_CPU_AVX2;
    return detect_flags();
}

const char *hr_cpu_name(unsigned flags) {
    if (flags & HR_CPU_AVX512) return "avx512";
    if (flags & HR_CPU_AVX2) return "avx2";
    return flags & HR_CPU_NEON ? "neon" : "scalar";
}

/* Reads up to two numbers from the first line; what is missing or is a word ("max") gives 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(line, sizeof line, file)) line[0] = '\0';
    if (file) fclose(file);
    char *rest;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static uint64_t quota_of_group(const char *folder) {
    long long share[2], period[2];
    read_numbers(folder, "cpu.max", share); /* version 2: "QUOTA PERIOD" */
    if (share[0] <= 0) {
        read_numbers(folder, "cpu.cfs_quota_us", share);
        read_numbers(folder, "cpu.cfs_period_us", period);
        share[1] = period[0];
    }
    if (share[0] <= 0 || share[1] <= 0) return 0;
    return (uint64_t)HR_MIN((share[0] - 1) / share[1] + 1, INT_MAX);
}

static uint64_t memory_of_group(const char *folder) {
    long long bytes[2];
    read_numbers(folder, "memory.max", bytes);
    if (bytes[0] <= 0) read_numbers(folder, "memory.limit_in_bytes", bytes);
    return (uint64_t)HR_MAX(bytes[0], 0);
}

/* What one group allows; 0 if it sets no limit. */
typedef uint64_t (*limit_fn)(const char *folder);

static uint64_t tighter(uint64_t a, uint64_t b) {
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* A group is bound by every group above it. In a container only the upper folders exist. */
static uint64_t limit_along_path(const char *root, const char *controller, const char *group,
                                 limit_fn limit_of) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s%s", root, controller, group);
    size_t top = strlen(root) + 1 + strlen(controller);
    uint64_t limit = 0;
    for (;;) {
        limit = tighter(limit, limit_of(folder));
        char *slash = strrchr(folder, '/');
        if (!slash || (size_t)(slash - folder) < top) return limit;
        *slash = '\0';
    }
}

static uint64_t cgroup_limit(const char *membership, const char *root, const char *controller,
                             limit_fn limit_of) {
    FILE *file = fopen(membership, "re");
    if (!file) return 0;
    uint64_t limit = 0;
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, file)) { /* "ID:CONTROLLERS:/GROUP" */
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = '\0';
        if (controllers[0] == '\0') limit = tighter(limit, limit_along_path(root, "", group, limit_of));
        for (char *rest = controllers; rest;)
            if (strcmp(strsep(&rest, ","), controller) == 0)
                limit = tighter(limit, limit_along_path(root, controller, group, limit_of));
    }
    fclose(file);
    return limit;
}

int hr_cgroup_cpu_limit(const char *membership, const char *root) {
    return (int)cgroup_limit(membership, root, "cpu", quota_of_group);
}

size_t hr_cgroup_memory_limit(const char *membership, const char *root) {
    return cgroup_limit(membership, root, "memory", memory_of_group);
}

size_t hr_memory_limit(void) {
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return tighter(installed, hr_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

static atomic_int ranks_on_cores = 1, ranks_on_host = 1;

void hr_cpu_share(int on_cores, int on_host) {
    ranks_on_cores = on_cores;
    ranks_on_host = on_host;
}

int hr_cpu_count(void) {
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int cores = has_mask ? CPU_COUNT(&allowed) : (int)sysconf(_SC_NPROCESSORS_ONLN);
    int quota = hr_cgroup_cpu_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    return (int)tighter(HR_MAX(cores / ranks_on_cores, 1), quota ? HR_MAX(quota / ranks_on_host, 1) : 0);
}

double hr_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
