/* Paths that name something in an object store or on a web server: s3://, https:// and http://. */
#ifndef HR_CORE_URL_H
#define HR_CORE_URL_H

#include "core/arena.h"

bool hr_is_url(const char *path);
bool hr_is_s3_url(const char *path);

/* A web URL's user part and query may be secrets, and would hide the ending of its name. This puts them in a
 * table of the process, and gives "https://~1@host/path", where the number stands for both. Paths that are
 * made from that one inherit them. Any other path comes back as it is. NULL when memory is short. */
const char *hr_url_conceal(hr_arena *arena, const char *path);

typedef struct {
    const char *plain;        /* without the other two */
    const char *user, *query; /* "name:password@" and "?key=value", or empty */
} hr_web_url;

/* Takes a web URL apart, whether it is concealed or not. False when memory is short. */
bool hr_url_reveal(hr_arena *arena, const char *url, hr_web_url *out);

/* Removes the user part and the query from every URL in a message. */
void hr_scrub_urls(char *text);

/* Percent-encodes all but what S3's signatures leave alone. NULL when memory is short, or `text` is NULL. */
const char *hr_url_escape(hr_arena *arena, const char *text, bool keeps_slashes);

#endif
