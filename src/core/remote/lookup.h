/* What a store holds. Recognising and opening a data set asks the same questions many times, so the answers
 * are remembered until hr_remote_forget(), or for a minute. Messages start with the URL. */
#ifndef HR_CORE_REMOTE_LOOKUP_H
#define HR_CORE_REMOTE_LOOKUP_H

#include "core/digest.h"
#include "core/path.h"
#include "core/remote/address.h"

typedef struct {
    hr_path_kind kind; /* a folder is a prefix that keys have */
    uint64_t size;
    hr_digest version;
} hr_remote_info;

/* That nothing is there is no failure. */
HR_MUST_USE hr_status hr_remote_look_up(const char *url, hr_remote_info *out, hr_error *err);

HR_MUST_USE hr_status hr_remote_list(const char *url, hr_arena *arena, hr_folder *out, hr_error *err);

void hr_remote_forget(void);

/* Reads what the answer to a request for a range from `offset` says of its object. Names no place. */
HR_MUST_USE hr_status hr_remote_info_of(const hr_http_response *response, uint64_t offset,
                                        hr_remote_info *out, hr_error *err);

#endif
