#include "core/remote/upload.h"

#include "core/file.h"
#include "core/remote/lookup.h"
#include "core/remote/process.h"
#include "core/remote/xml.h"
#include "core/url.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_PART = 8 << 20, MOST_PARTS = 10000, PARTS_AT_A_TIME = 8, ID_ROOM = 2048 };

typedef struct {
    hr_address address;
    hr_file *file;
    uint64_t part_size;
    size_t part_count;
    char (*tags)[HR_HEADER_ROOM]; /* by part */
    const char *id;               /* of an upload in parts, escaped */
    const char *condition;        /* a header, or NULL */
    hr_digest_text mark;
    char mark_header[HR_HEADER_ROOM];
    hr_http_response response;
    hr_buffer body;
} upload;

static hr_status read_part(const upload *job, size_t part, hr_buffer *into, hr_error *err) {
    uint64_t offset = part * job->part_size;
    size_t size = HR_MIN(job->part_size, hr_file_size(job->file) - offset);
    if (!hr_buffer_extend(into, size)) return hr_fail_memory(err);
    return hr_file_read(job->file, offset, size, into->data, err);
}

/* Sends the request that makes the object appear. If the answer to a first attempt was lost, a second is
 * refused, and only the object's mark tells whose it is. */
static hr_status conclude(upload *job, hr_http_request request, hr_error *err) {
    hr_http_response *response = &job->response;
    request.body = (hr_span){job->body.data, job->body.size};
    request.headers[1] = job->condition;
    HR_TRY(hr_address_send(&job->address, request, response, err));
    bool is_taken = response->code == 412;
    if (hr_address_check(&job->address, response, err) == HR_OK) return HR_OK;
    if (hr_address_send(&job->address, (hr_http_request){.size = 1}, response, NULL) == HR_OK &&
        strcmp(response->upload_mark, job->mark.text) == 0)
        return HR_OK;
    return is_taken ? hr_fail(err, HR_ERR_EXISTS, "already exists") : HR_ERR_STORE;
}

static hr_status send_part(void *context, size_t part, hr_error *err) {
    const upload *job = context;
    hr_arena arena = {0};
    hr_buffer bytes = {0};
    hr_http_response response = {0};
    hr_http_request request = {.method = "PUT"};
    request.url =
        hr_arena_printf(&arena, "%s?partNumber=%zu&uploadId=%s", job->address.url, part + 1, job->id);
    hr_status status = request.url ? read_part(job, part, &bytes, err) : hr_fail_memory(err);
    request.body = (hr_span){bytes.data, bytes.size};
    if (status == HR_OK) status = hr_address_send(&job->address, request, &response, err);
    if (status == HR_OK) status = hr_address_check(&job->address, &response, err);
    memcpy(job->tags[part], response.etag, sizeof response.etag);
    hr_buffer_free(&response.body);
    hr_buffer_free(&bytes);
    hr_arena_free(&arena);
    return status;
}

static hr_status begin_parts(upload *job, hr_error *err) {
    hr_arena *arena = &job->address.arena;
    hr_http_request request = {"POST", hr_arena_printf(arena, "%s?uploads=", job->address.url),
                               .headers = {job->mark_header}};
    job->tags = hr_arena_array(arena, job->part_count, sizeof *job->tags);
    if (!request.url || !job->tags) return hr_fail_memory(err);
    HR_TRY(hr_address_send(&job->address, request, &job->response, err));
    HR_TRY(hr_address_check(&job->address, &job->response, err));
    char id[ID_ROOM];
    if (!hr_xml_find(&job->response.body, "UploadId", id, sizeof id))
        return hr_fail(err, HR_ERR_STORE, "the server's answer names no upload");
    job->id = hr_url_escape(arena, id, false);
    return job->id ? HR_OK : hr_fail_memory(err);
}

static void append_text(hr_buffer *buffer, const char *text) {
    hr_buffer_append(buffer, text, strlen(text));
}

static hr_status join_parts(upload *job, const char *url, hr_error *err) {
    append_text(&job->body, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < job->part_count; i++) {
        char part[2 * HR_HEADER_ROOM];
        snprintf(part, sizeof part, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1,
                 job->tags[i]);
        append_text(&job->body, part);
    }
    append_text(&job->body, "</CompleteMultipartUpload>");
    if (job->body.failed) return hr_fail_memory(err);
    return conclude(job, (hr_http_request){.method = "POST", .url = url}, err);
}

/* Parts that are left behind cost money, so this is tried even after a cancel, but briefly. */
static void abandon_parts(upload *job, const char *url) {
    hr_interruption outer = hr_remote_interrupt_by((hr_interruption){0});
    job->address.attempts = 2;
    job->address.timeout_seconds = HR_MIN(job->address.timeout_seconds, 3);
    hr_http_request request = {.method = "DELETE", .url = url};
    hr_status ignored = hr_address_send(&job->address, request, &job->response, NULL);
    (void)ignored;
    hr_remote_interrupt_by(outer);
}

static hr_status send_in_parts(upload *job, hr_error *err) {
    HR_TRY(begin_parts(job, err));
    const char *url = hr_arena_printf(&job->address.arena, "%s?uploadId=%s", job->address.url, job->id);
    if (!url) return hr_fail_memory(err);
    hr_status status = hr_remote_run_all(job->part_count, PARTS_AT_A_TIME, send_part, job, err);
    if (status == HR_OK) status = join_parts(job, url, err);
    if (status != HR_OK) abandon_parts(job, url);
    return status;
}

static void choose_mark(upload *job, const char *local_path) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    hr_digest mark = {0};
    hr_digest_add_text(&mark, local_path); /* it holds the number of the process */
    hr_digest_add(&mark, &now, sizeof now);
    job->mark = hr_digest_format(mark);
    snprintf(job->mark_header, sizeof job->mark_header, HR_UPLOAD_MARK ": %s", job->mark.text);
}

static hr_status send_file(upload *job, const char *local_path, const char *url, hr_error *err) {
    HR_TRY(hr_address_resolve(url, &job->address, err));
    HR_TRY(hr_file_open(local_path, &job->file, err));
    choose_mark(job, local_path);
    job->part_size = HR_MAX(LEAST_PART, HR_CEIL_DIV(hr_file_size(job->file), MOST_PARTS));
    job->part_count = HR_CEIL_DIV(hr_file_size(job->file), job->part_size);
    if (job->part_count > 1) return send_in_parts(job, err);
    HR_TRY(read_part(job, 0, &job->body, err));
    return conclude(job, (hr_http_request){.method = "PUT", .headers = {job->mark_header}}, err);
}

static hr_status finish(upload *job, const char *url, hr_status status, hr_error *err) {
    hr_remote_forget();
    if (status != HR_OK) hr_error_prefix(err, "%s", url);
    hr_file_close(job->file);
    hr_buffer_free(&job->body);
    hr_buffer_free(&job->response.body);
    hr_arena_free(&job->address.arena);
    return status;
}

hr_status hr_remote_upload(const char *local_path, const char *url, bool replace, hr_error *err) {
    /* The condition settles a race, but not every store knows it. */
    hr_remote_info old = {.kind = HR_PATH_MISSING};
    hr_remote_forget();
    if (!replace) HR_TRY(hr_remote_look_up(url, &old, err));
    if (old.kind != HR_PATH_MISSING) return hr_fail(err, HR_ERR_EXISTS, "%s: already exists", url);
    upload job = {.condition = replace ? NULL : "if-none-match: *"};
    return finish(&job, url, send_file(&job, local_path, url, err), err);
}

hr_status hr_remote_delete(const char *url, hr_error *err) {
    upload job = {0};
    hr_status status = hr_address_resolve(url, &job.address, err);
    if (status == HR_OK)
        status = hr_address_send(&job.address, (hr_http_request){.method = "DELETE"}, &job.response, err);
    if (status == HR_OK && job.response.code != 404)
        status = hr_address_check(&job.address, &job.response, err);
    return finish(&job, url, status, err);
}
