/* The connection to the other ranks: starting calls and waiting for them, without waiting for ever on a rank
 * that has failed. */
#ifndef HR_CORE_GROUP_LINK_H
#define HR_CORE_GROUP_LINK_H

#include "core/group/mpi_plugin.h"

/* Loads the plug-in, and meets the other ranks. The link closes when the process exits. */
HR_MUST_USE hr_status hr_link_open(hr_mpi_place *out, hr_error *err);

/* A NULL `call` stands for one on the main channel in which this rank has no part. */
HR_MUST_USE hr_status hr_link_start(const hr_mpi_call *call, hr_error *err);

/* For all that have been started there. */
HR_MUST_USE hr_status hr_link_wait(hr_channel channel, hr_error *err);

/* As hr_group_agree(). */
HR_MUST_USE hr_status hr_link_agree(hr_status status, hr_error *err);

/* As hr_group_poll(). */
HR_MUST_USE hr_status hr_link_poll(hr_error *err);

#endif
