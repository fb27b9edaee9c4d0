#include "../insight/insight.h"
#include "command.h"
#include "terminal.h"

#include <signal.h>
#include <stdio.h>

static hr_status export(const arguments *args, hr_error *err) {
    if (flag_value(args, "port") || flag_value(args, "host") || flag_value(args, "allow-host"))
        return fail(err, HR_ERR_INVALID,
                    "--export serves nothing, so it takes no --port, --host or --allow-host");
    catch_interrupts();
    return insight_export(args->operands[0], flag_text(args, "export"), flag_value(args, "force"),
                          &terminal_observer, err);
}

static hr_status serve(const arguments *args, hr_error *err) {
    uint64_t port = flag_count(args, "port", 0);
    if (port > UINT16_MAX) return fail(err, HR_ERR_INVALID, "--port is at most %d", UINT16_MAX);
    if (flag_value(args, "force")) return fail(err, HR_ERR_INVALID, "--force goes with --export");
    insight_listening listening = {flag_text(args, "host"), flag_text(args, "allow-host"),
                                   flag_value(args, "port") ? (int)port : INSIGHT_USUAL_PORT};
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL); /* before there are threads, which inherit it */

    insight_url url;
    hr_status status = insight_serve(args->operands[0], &listening, &url, err);
    if (status != HR_OK) return status;
    printf("%s\n", url.text);
    fflush(stdout);
    fprintf(stderr, "headrace: open that address in a browser; Ctrl-C ends the server\n");
    int received;
    sigwait(&endings, &received);
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL); /* a second one does not wait for a slow answer */
    insight_stop_serving();
    return HR_OK;
}

static hr_status run(const arguments *args, hr_error *err) {
    return flag_value(args, "export") ? export(args, err) : serve(args, err);
}

static const flag flags[] = {
    {"port", FLAG_COUNT, "N", NULL, "The port; 0 takes any. By default, the first that is free from 6060."},
    {"host", FLAG_TEXT, "ADDRESS", NULL,
     "Listens there in place of 127.0.0.1. Whoever reaches it can read the runs."},
    {"allow-host", FLAG_TEXT, "NAME", NULL, "Also answers under this name, such as a proxy's."},
    {"export", FLAG_TEXT, "FILE.html", NULL,
     "Writes the pages and their data as one file, and serves nothing."},
    {"force", FLAG_ON, NULL, NULL, "Replaces FILE.html even if it is not an earlier report."},
};

const command insight_command = {
    "insight", "DIR", 1, 1, "Serves a dashboard of the runs in DIR and below.", flags, COUNTOF(flags), run};
