/* The files of a run folder that are passed on as they are. No others are, although they lie in the root. */
#include "insight/answers.h"

#include <errno.h>
#include <unistd.h>

enum { LARGEST_DOCUMENT = 64 << 20 };

/* "samples/STEP.png" */
static bool is_sheet(const char *name) {
    static const char folder[] = "samples/";
    if (strncmp(name, folder, strlen(folder)) != 0) return false;
    const char *step = name + strlen(folder);
    size_t digits = strspn(step, "0123456789");
    return digits > 0 && strcmp(step + digits, ".png") == 0;
}

static bool is_document(const char *name) {
    for (size_t i = 0; i < RUN_DOCUMENT_COUNT; i++)
        if (strcmp(name, run_documents[i]) == 0) return true;
    return false;
}

static hr_status read_whole(int descriptor, size_t size, const char *name, hr_buffer *out, hr_error *err) {
    if (size > LARGEST_DOCUMENT) return hr_fail(err, HR_ERR_UNSUPPORTED, "%s is larger than 64 MiB", name);
    if (size == 0) return HR_OK;
    if (!hr_buffer_extend(out, size)) return hr_fail_memory(err);
    ssize_t got = pread(descriptor, out->data, size, 0);
    if (got < 0) return hr_fail_errno(err, "cannot read %s", name);
    out->size = (size_t)got;
    return HR_OK;
}

hr_status answer_document(const insight_run *run, const run_tag *tag, const insight_question *question,
                          insight_answer *out, hr_error *err) {
    (void)tag;
    const char *name = question->name ? question->name : "";
    if (!is_document(name) && !is_sheet(name))
        return hr_fail(err, HR_ERR_INVALID, "a run has no such document");
    if (is_sheet(name)) out->type = "image/png";
    struct stat status;
    int descriptor = insight_root_get(run->root, run->folder, name, S_IFREG, &status);
    if (descriptor < 0) return hr_fail(err, HR_ERR_INVALID, "cannot open %s: %s", name, strerror(errno));
    hr_status outcome = read_whole(descriptor, (size_t)status.st_size, name, &out->body, err);
    close(descriptor);
    return outcome;
}
