/* The processes that mpirun or srun has started together. */
#ifndef HEADRACE_GROUP_H
#define HEADRACE_GROUP_H

#include "headrace/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This process's rank, from 0, and the number of ranks: 0 and 1 without a launcher. Either pointer may be
 * NULL. The first call waits for the other ranks. The trainer and the collective operators make that call
 * themselves. Threads: any; but only one at a time may train, or run collective operators, in a group of
 * several. Errors:  HR_ERR_UNSUPPORTED if the launcher has started several ranks, and they cannot reach each
 * other. */
HR_API HR_MUST_USE hr_status hr_group_join(int *rank, int *size, hr_error *err);

/* Waits for all ranks, and gives each the status and the message of the first that has failed, or HR_OK. So a
 * step that may fail on some ranks ends alike on all. Call hr_group_join() first. */
HR_API HR_MUST_USE hr_status hr_group_agree(hr_status status, hr_error *err);

#ifdef __cplusplus
}
#endif
#endif
