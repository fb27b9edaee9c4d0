/* Talking to the other ranks, after hr_group_join(). Every rank makes the same calls in the same order, with
 * the same sizes. A group of one needs no plug-in. One caller at a time.
 *
 * A rank that fails goes straight to hr_group_agree(). Whoever waits for it in another call then gets its
 * failure, and the group is broken: all later calls give that failure again. The same happens if it exits. */
#ifndef HR_CORE_GROUP_H
#define HR_CORE_GROUP_H

#include "core/error.h"
#include "headrace/group.h"
#include "headrace/tensor.h"

/* 0 and 1 until the group is joined. */
int hr_group_rank(void);
int hr_group_size(void);

/* For a rank that is long between calls: if another has failed, this stands for hr_group_agree(). */
HR_MUST_USE hr_status hr_group_poll(hr_error *err);

HR_MUST_USE hr_status hr_group_barrier(hr_error *err);
HR_MUST_USE hr_status hr_group_broadcast(void *data, size_t size, int root, hr_error *err);

/* Only those two ranks, which differ, use `data`. */
HR_MUST_USE hr_status hr_group_pass(void *data, size_t size, int from, int to, hr_error *err);

/* Fills `all` with the `size` bytes of each rank, in order. */
HR_MUST_USE hr_status hr_group_gather(const void *own, void *all, size_t size, hr_error *err);

/* Both hold `size` bytes for each rank. */
HR_MUST_USE hr_status hr_group_exchange(const void *sent, void *received, size_t size, hr_error *err);

typedef enum { HR_GROUP_SUM, HR_GROUP_MAX, HR_GROUP_MIN, HR_GROUP_PRODUCT } hr_group_reduction;

/* In place, for integers, float32 and float64. Every rank gets the same bits. */
HR_MUST_USE hr_status hr_group_reduce(void *values, size_t count, hr_dtype dtype, hr_group_reduction how,
                                      hr_error *err);

/* Whether every rank has the same `digest`, its last bit aside. */
HR_MUST_USE hr_status hr_group_compare(uint64_t digest, bool *is_same, hr_error *err);

/* Sums `all`, which has `count` values for each rank, and gives each rank its own. */
HR_MUST_USE hr_status hr_group_scatter_sum(const void *all, void *own, size_t count, hr_dtype dtype,
                                           hr_error *err);

enum { HR_EVERY_RANK = -1 };

/* A sum in place that goes on during later calls. Only `root` gets it, which may be HR_EVERY_RANK. The ranks
 * begin theirs in the same order, but may differ in where that falls among their other calls. */
HR_MUST_USE hr_status hr_group_begin_sum(float *values, size_t count, int root, hr_error *err);

/* Waits for all that have begun. */
HR_MUST_USE hr_status hr_group_end_sums(hr_error *err);

#endif
