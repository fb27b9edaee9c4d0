/* What the processor can do, and how much of it and of the memory this process may use. */
#ifndef HR_CORE_CPU_H
#define HR_CORE_CPU_H

#include "core/common.h"

enum {
    HR_CPU_AVX2 = 1,   /* with FMA, BMI2, F16C and MOVBE: the x86-64-v3 level */
    HR_CPU_AVX512 = 2, /* F, BW, DQ and VL: the x86-64-v4 level */
    HR_CPU_NEON = 4,
};

/* What the processor has, less what HEADRACE_ISA (scalar, avx2, avx512 or neon) rules out.
 * Kernel tables take the flags as an argument, so that tests can ask for less. */
unsigned hr_cpu_flags(void);

/* The name of the best instruction set in `flags`. */
const char *hr_cpu_name(unsigned flags);

/* The cores that the affinity mask and the control groups allow; at least 1. */
int hr_cpu_count(void);

/* From now on that is only this process's share: so many ranks may use its cores, and so many its host. */
void hr_cpu_share(int on_cores, int on_host);

/* The quota, in cores and rounded up, of the control groups that the file `membership` lists, in the
 * hierarchy mounted at `root`; 0 if there is none. */
int hr_cgroup_cpu_limit(const char *membership, const char *root);

/* The same two for memory, in bytes. */
size_t hr_memory_limit(void);
size_t hr_cgroup_memory_limit(const char *membership, const char *root);

/* A monotonic clock. */
double hr_seconds(void);

#endif
