/* The columns of tar files that we did not write, from the members of their first samples. */
#ifndef HR_DATASET_CONTAINERS_MEMBER_COLUMNS_H
#define HR_DATASET_CONTAINERS_MEMBER_COLUMNS_H

#include "dataset/containers/tar_members.h"
#include "dataset/sequential/sequential.h"

/* `members` is by column. With `takes_rare`, even a member that few samples have is a column. */
HR_MUST_USE hr_status hr_columns_from_members(hr_sequential *source, bool takes_rare, hr_schema *out,
                                              const hr_member **members, hr_error *err);

#endif
