#include "core/cpu.h"
#include "support/test.h"

#include <sched.h>

static const struct {
    const char *membership;
    const char *files[2][2]; /* name, contents */
    int limit;
} groups[] = {
    {"0::/\n", {{"cpu.max", "max 100000\n"}}, 0},
    {"0::/\n", {{"cpu.max", "200000 100000\n"}}, 2},
    {"0::/job\n", {{"job/cpu.max", "250000 100000\n"}}, 3},
    {"0::/job\n", {{"job/cpu.max", "1000 100000\n"}}, 1},
    {"0::/job\n", {{"other/cpu.max", "100000 100000\n"}}, 0},
    {"0::/a/b\n", {{"a/cpu.max", "400000 100000\n"}, {"a/b/cpu.max", "800000 100000\n"}}, 4},
    {"0::/a/b\n", {{"a/cpu.max", "800000 100000\n"}, {"a/b/cpu.max", "400000 100000\n"}}, 4},
    {"0::/outside/the/container\n", {{"cpu.max", "500000 100000\n"}}, 5},
    {"5:memory:/x\n4:cpuacct,cpu:/job\n",
     {{"cpu/job/cpu.cfs_quota_us", "150000\n"}, {"cpu/job/cpu.cfs_period_us", "50000\n"}},
     3},
    {"4:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}, 0},
    {"4:cpuset:/\n", {{"cpu/cpu.cfs_quota_us", "1\n"}, {"cpu/cpu.cfs_period_us", "1\n"}}, 0},
    {"nonsense\n0::/\n", {{"cpu.max", "100000 0\n"}}, 0},
};

static void write_text(const char *name, const char *text) {
    test_write_file(test_path(name), text, strlen(text));
}

LOOP_TEST(the_tightest_quota_counts_rounded_up, HR_COUNTOF(groups)) {
    write_text("membership", groups[_i].membership);
    for (int i = 0; i < 2 && groups[_i].files[i][0]; i++)
        write_text(groups[_i].files[i][0], groups[_i].files[i][1]);
    ck_assert_int_eq(hr_cgroup_cpu_limit(test_path("membership"), test_path(".")), groups[_i].limit);
}

TEST(the_core_count_follows_the_affinity_mask) {
    cpu_set_t before, one;
    ck_assert_int_eq(sched_getaffinity(0, sizeof before, &before), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(hr_cpu_count(), 1);
    sched_setaffinity(0, sizeof before, &before);
}

TEST(the_environment_can_rule_out_instruction_sets) {
    unsetenv("HEADRACE_ISA");
    unsigned all = hr_cpu_flags();
    setenv("HEADRACE_ISA", "avx2", 1);
    ck_assert_uint_eq(hr_cpu_flags(), all & HR_CPU_AVX2);
    setenv("HEADRACE_ISA", "scalar", 1);
    ck_assert_str_eq(hr_cpu_name(hr_cpu_flags()), "scalar");
    unsetenv("HEADRACE_ISA");
}

static const struct {
    const char *membership;
    const char *files[2][2];
    size_t bytes;
} memory_groups[] = {
    {"0::/\n", {{"memory.max", "max\n"}}, 0},
    {"0::/job\n", {{"job/memory.max", "8589934592\n"}}, 8589934592},
    {"0::/job\n", {{"other/memory.max", "1000\n"}}, 0},
    {"0::/a/b\n", {{"a/memory.max", "4000\n"}, {"a/b/memory.max", "max\n"}}, 4000},
    {"0::/a/b\n", {{"a/memory.max", "8000\n"}, {"a/b/memory.max", "4000\n"}}, 4000},
    {"4:cpu:/x\n5:memory:/job\n", {{"memory/job/memory.limit_in_bytes", "3000\n"}}, 3000},
};

LOOP_TEST(the_tightest_memory_limit_counts, HR_COUNTOF(memory_groups)) {
    write_text("membership", memory_groups[_i].membership);
    for (int i = 0; i < 2 && memory_groups[_i].files[i][0]; i++)
        write_text(memory_groups[_i].files[i][0], memory_groups[_i].files[i][1]);
    ck_assert_uint_eq(hr_cgroup_memory_limit(test_path("membership"), test_path(".")),
                      memory_groups[_i].bytes);
}
