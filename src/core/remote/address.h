/* Where a URL leads, and requests to it that are signed and tried again. */
#ifndef HR_CORE_REMOTE_ADDRESS_H
#define HR_CORE_REMOTE_ADDRESS_H

#include "core/remote/http.h"

/* It holds secrets, and the variables as they were when it was made. Threads may share one. */
typedef struct {
    hr_arena arena;
    const char *url;        /* the object's, as it is sent */
    const char *identity;   /* the same, without what only grants access */
    const char *bucket_url; /* this and the key are NULL for a web URL */
    const char *key;
    hr_aws_settings aws;
    long attempts; /* 0 for the default */
    long timeout_seconds;
} hr_address;

/* Free its arena even if this fails. Messages in this file name no place. */
HR_MUST_USE hr_status hr_address_resolve(const char *url, hr_address *out, hr_error *err);

/* The caller gives a request's method, headers, body and range, and its URL unless that is the object's.
 * Failures that may pass are tried again after growing pauses. Any other response is HR_OK. */
HR_MUST_USE hr_status hr_address_send(const hr_address *address, hr_http_request request,
                                      hr_http_response *response, hr_error *err);

/* HR_OK for a response that tells of success; or else HR_ERR_STORE, and the cause in words. */
HR_MUST_USE hr_status hr_address_check(const hr_address *address, const hr_http_response *response,
                                       hr_error *err);

#endif
