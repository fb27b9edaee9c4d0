/* Stands in for server.c in a build without CivetWeb's header. */
#include "insight/insight.h"

#include "core/error.h"

hr_status insight_serve(const char *folder, const insight_listening *listening, insight_url *out,
                        hr_error *err) {
    (void)folder;
    (void)listening;
    (void)out;
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "this build has no server, because CivetWeb was missing; install it (on Debian, "
                   "libcivetweb-dev) and build again, or use --export");
}

void insight_stop_serving(void) {
}
