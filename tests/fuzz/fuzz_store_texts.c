/* The parsers of URLs, of the AWS files, of a Content-Range header and of S3's documents. */
#include "core/remote/lookup.h"
#include "core/remote/xml.h"
#include "core/url.h"
#include "fuzz.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    hr_arena arena = {0};
    hr_aws_file_value((hr_span){data, size}, "a", "b", &arena);
    char *url = hr_arena_printf(&arena, "https://%.*s", (int)size, (const char *)data);
    hr_web_url parts;
    if (url && hr_url_reveal(&arena, url, &parts)) hr_scrub_urls(url);
    hr_http_response response = {.code = 206, .etag = "\""};
    snprintf(response.content_range, sizeof response.content_range, "%.*s", (int)size, (const char *)data);
    hr_remote_info info;
    hr_status ignored = hr_remote_info_of(&response, 0, &info, NULL);
    (void)ignored;
    hr_buffer document = {0};
    hr_buffer_append(&document, data, size);
    char code[16];
    hr_xml_find(&document, "Code", code, sizeof code);
    hr_buffer_free(&document);
    hr_arena_free(&arena);
    return 0;
}
