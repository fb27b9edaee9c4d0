/* Giving the files of a set their names, in place of an older set if that is allowed. */
#ifndef HR_MINDRECORD_PUBLISH_H
#define HR_MINDRECORD_PUBLISH_H

#include "mindrecord/draft.h"

/* HR_ERR_EXISTS if something is in the way of the set. */
HR_MUST_USE hr_status hr_check_way_is_clear(const hr_set_plan *plan, hr_error *err);

/* Publishes a sealed draft. */
HR_MUST_USE hr_status hr_publish(hr_draft *draft, hr_record_companions companions, hr_error *err);

#endif
