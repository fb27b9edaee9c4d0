#include "insight/page.h"

#include "core/path.h"
#include "insight/answers.h"

#include <stdio.h>
#include <sys/random.h>

static const char *text_of(const char *name) {
    for (const embedded_file *file = insight_files; file->name; file++)
        if (strcmp(file->name, name) == 0) return file->text;
    return NULL;
}

hr_status page_check(hr_error *err) {
    if (text_of("chart.min.js")) return HR_OK;
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "this build has no dashboard, because Chart.js was missing; install it (on Debian, "
                   "libjs-chart.js) and build again");
}

static void put_elements(hr_buffer *out, const char *suffix, const char *element, const char *nonce) {
    char tag[100];
    for (const embedded_file *file = insight_files; file->name; file++) {
        if (!hr_path_has_suffix(file->name, suffix)) continue;
        snprintf(tag, sizeof tag, "<%s nonce=\"%s\">\n", element, nonce);
        put_text(out, tag);
        put_text(out, file->text);
        snprintf(tag, sizeof tag, "\n/*# sourceURL=%s */</%s>\n", file->name, element);
        put_text(out, tag);
    }
}

static void put_licence(hr_buffer *out) {
    const char *licence = text_of("copyright");
    put_text(out, "<script type=\"text/plain\" id=\"licence\">\n");
    put_text(out, licence ? licence : "Chart.js is under the MIT licence.\n");
    put_text(out, "</script>\n");
}

hr_status page_write(bool is_report, hr_buffer *out, page_policy *policy, hr_error *err) {
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return hr_fail_errno(err, "cannot draw a nonce");
    char nonce[33];
    snprintf(nonce, sizeof nonce, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    snprintf(policy->text, sizeof policy->text,
             "default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; img-src blob: data:; "
             "connect-src %s; base-uri 'none'; form-action 'none'",
             nonce, nonce, is_report ? "'none'" : "'self'");

    put_text(out, PAGE_START "<html lang=\"en\">\n<meta charset=\"utf-8\">\n");
    put_text(out, "<meta http-equiv=\"Content-Security-Policy\" content=\"");
    put_text(out, policy->text);
    put_text(out, "\">\n");
    put_elements(out, ".css", "style", nonce);
    put_text(out, text_of("index.html"));
    put_licence(out);
    put_elements(out, ".js", "script", nonce);
    return out->failed ? hr_fail_memory(err) : HR_OK;
}
