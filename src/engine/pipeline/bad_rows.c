#include "engine/pipeline/bad_rows.h"

#include "core/json.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A share is judged against at least this many rows, so that a few bad ones at the start end nothing. */
static const uint64_t least_rows = 1000;

hr_status hr_bad_row_create(hr_status status, const char *message, hr_bad_row **out, hr_error *err) {
    size_t size = strlen(message) + 1;
    hr_bad_row *row = *out = calloc(1, sizeof *row + size);
    if (!row) return hr_fail_memory(err);
    row->status = status;
    memcpy(row->message, message, size);
    return HR_OK;
}

void hr_bad_rows_free(hr_bad_row *list) {
    while (list) {
        hr_bad_row *next = list->next;
        free(list);
        list = next;
    }
}

hr_status hr_bad_tally_add(hr_bad_tally *tally, const hr_bad_row *row, uint64_t expected,
                           const hr_row_plan *plan, hr_error *err) {
    uint64_t rows = HR_MAX(tally->rows, HR_MIN(expected, least_rows));
    double share = plan->policy.max_bad_share;
    if (share < 1 && (double)(tally->bad + 1) / (double)rows > share)
        return hr_fail(err, row->status,
                       "%s; with %" PRIu64 " bad of %" PRIu64 " rows, \"max_bad_share\" (%g) is passed",
                       row->message, tally->bad + 1, rows, share);
    tally->bad++;
    return HR_OK;
}

/* One write for each line, so that ranks can share the file. */
static hr_status append_line(const char *path, char *line, hr_error *err) {
    size_t size = strlen(line) + 1;
    line[size - 1] = '\n';
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) return hr_fail_errno(err, "%s", path);
    ssize_t written = write(file, line, size);
    hr_status status = HR_OK;
    if (written < 0) status = hr_fail_errno(err, "%s", path);
    if (written >= 0 && (size_t)written < size)
        status = hr_fail(err, HR_ERR_IO, "%s: a line was cut off", path);
    if (close(file) != 0 && status == HR_OK) status = hr_fail_errno(err, "%s", path);
    return status;
}

hr_status hr_bad_row_report(const hr_bad_row *row, uint64_t epoch, const hr_row_plan *plan, hr_error *err) {
    const char *action = row->replaced ? "replaced" : "skipped";
    hr_notice(hr_row_plan_observer(plan), "%s %s", action, row->message);
    if (!plan->options.bad_rows) return HR_OK;
    json_t *object =
        json_pack("{s:I, s:I, s:s, s:o}", "epoch", (json_int_t)epoch, "rank", (json_int_t)plan->options.rank,
                  "action", action, "message", hr_json_text(row->message));
    char *line = json_dumps(object, 0);
    json_decref(object);
    hr_status status = line ? append_line(plan->options.bad_rows, line, err) : hr_fail_memory(err);
    free(line);
    return status;
}

/* A kept row is a byte that says whether it was replaced, and its message with the closing zero. */
hr_status hr_bad_row_keep(const hr_bad_row *row, hr_buffer *kept, hr_error *err) {
    hr_buffer_append(kept, &(uint8_t){row->replaced}, 1);
    hr_buffer_append(kept, row->message, strlen(row->message) + 1);
    return kept->failed ? hr_fail_memory(err) : HR_OK;
}

hr_status hr_bad_rows_report_kept(const hr_buffer *kept, const hr_row_plan *plan, hr_error *err) {
    for (size_t at = 0; at < kept->size;) {
        const char *message = (const char *)kept->data + at + 1;
        hr_bad_row *row;
        HR_TRY(hr_bad_row_create(HR_ERR_CORRUPT, message, &row, err));
        row->replaced = kept->data[at];
        hr_status status = hr_bad_row_report(row, 0, plan, err);
        free(row);
        HR_TRY(status);
        at += strlen(message) + 2;
    }
    return HR_OK;
}
