/* One attempt at an HTTP request, through libcurl, on one of the connections that the process keeps. */
#ifndef HR_CORE_REMOTE_HTTP_H
#define HR_CORE_REMOTE_HTTP_H

#include "core/buffer.h"
#include "core/remote/aws_settings.h"

typedef struct {
    const char *method; /* NULL is GET */
    const char *url;
    const char *headers[3]; /* any may be NULL */
    hr_span body;
    uint64_t offset, size; /* of the range to get; all of the object if `size` is 0 */

    hr_aws_keys keys;
    const char *region, *ca_bundle;
    bool follows_redirects;
    long timeout_seconds;
} hr_http_request;

enum { HR_HEADER_ROOM = 160 };

/* The header that marks which upload made an object. */
#define HR_UPLOAD_MARK "x-amz-meta-headrace-upload"

/* Starts as {0}, and may be used again. Free its body. Absent headers are empty. */
typedef struct {
    long code;
    hr_buffer body;
    bool is_too_long; /* for the range, and so was cut off */
    char etag[HR_HEADER_ROOM], last_modified[HR_HEADER_ROOM], content_range[HR_HEADER_ROOM];
    char bucket_region[HR_HEADER_ROOM], upload_mark[HR_HEADER_ROOM];
} hr_http_response;

/* Any whole response is HR_OK. HR_ERR_IO is a failure that may pass, and HR_ERR_STORE one that will not.
 * No message names the server. */
HR_MUST_USE hr_status hr_http_send(const hr_http_request *request, hr_http_response *response, hr_error *err);

#endif
