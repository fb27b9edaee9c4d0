#include "dataset/containers/tar_samples.h"

#include "dataset/containers/stored_schema.h"
#include "dataset/containers/tar_members.h"

/* Folders, hidden files and files without an extension belong to no sample, and give 0. */
static size_t key_length_of(const hr_tar_entry *entry) {
    return entry->kind == HR_TAR_FILE || entry->kind == HR_TAR_INDIRECT ? hr_member_key_length(entry->name)
                                                                        : 0;
}

static hr_status peek_entry(hr_input *input, hr_tar_entry *out, hr_error *err) {
    for (size_t needed = HR_TAR_BLOCK;; needed = out->header_size) {
        hr_span bytes;
        HR_TRY(hr_input_peek(input, needed, &bytes, err));
        if (bytes.size < needed) return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off");
        HR_TRY(hr_tar_parse_entry(bytes, out, err));
        if (out->header_size <= bytes.size) return HR_OK;
    }
}

/* Zeros end an archive, but another may have been appended to it. A file that ends without them is cut off.
 */
static hr_status find_first_member(hr_input *input, hr_span stored_schema, hr_tar_entry *out, bool *found,
                                   hr_error *err) {
    for (bool may_end = false;; may_end = out->kind == HR_TAR_ZEROS) {
        hr_span rest;
        HR_TRY(hr_input_peek(input, 1, &rest, err));
        if (may_end && rest.size == 0) return HR_OK;
        HR_TRY(peek_entry(input, out, err));
        *found = key_length_of(out) > 0;
        if (*found) return HR_OK;
        if (out->kind == HR_TAR_GLOBAL && stored_schema.size) {
            hr_span comment;
            HR_TRY(hr_tar_peek_comment(input, &comment, err));
            HR_TRY(hr_stored_schema_check_joined(comment, stored_schema, err));
        }
        HR_TRY(hr_input_discard(input, hr_tar_stride(out), err));
    }
}

hr_status hr_tar_find_sample(hr_sequential *source, hr_span stored_schema, hr_input *input, bool *found,
                             hr_error *err) {
    hr_tar_entry first, next;
    HR_TRY(find_first_member(input, stored_schema, &first, found, err));
    if (!*found) return HR_OK;
    size_t key_length = key_length_of(&first);
    for (uint64_t stride = hr_tar_stride(&first);; stride = hr_tar_stride(&next)) {
        HR_TRY(hr_sequential_extend_record(source, input, stride, err));
        hr_status status = peek_entry(input, &next, err);
        if (status == HR_ERR_CORRUPT) return HR_OK; /* that is the next row's fault */
        HR_TRY(status);
        size_t length = key_length_of(&next);
        bool is_other_key = length && (length != key_length || memcmp(next.name, first.name, length) != 0);
        bool is_other_archive =
            next.kind == HR_TAR_ZEROS || (next.kind == HR_TAR_GLOBAL && stored_schema.size);
        if (is_other_key || is_other_archive) return HR_OK;
    }
}

hr_status hr_tar_peek_comment(hr_input *input, hr_span *out, hr_error *err) {
    *out = (hr_span){0};
    hr_tar_entry entry;
    HR_TRY(peek_entry(input, &entry, err));
    if (entry.kind != HR_TAR_GLOBAL) return HR_OK;
    if (hr_is_past_limit(HR_LIMIT_SETTINGS_BYTES, entry.size))
        return hr_fail_limit(err, HR_LIMIT_SETTINGS_BYTES, "the archive's header has %" PRIu64 " bytes",
                             entry.size);
    hr_span bytes;
    HR_TRY(hr_input_peek(input, hr_tar_stride(&entry), &bytes, err));
    if (bytes.size < hr_tar_stride(&entry)) return hr_fail(err, HR_ERR_CORRUPT, "the file is cut off");
    *out = hr_pax_find((hr_span){bytes.data + entry.header_size, entry.size}, "comment");
    return HR_OK;
}

hr_status hr_tar_next_member(hr_cursor *sample, hr_tar_member *out, hr_error *err) {
    hr_tar_entry *entry = &out->entry;
    out->suffix = NULL;
    while (hr_cursor_left(sample)) {
        hr_span rest = {sample->data + sample->position, hr_cursor_left(sample)};
        HR_TRY(hr_tar_parse_entry(rest, entry, err));
        if (entry->header_size > rest.size || !hr_read_bytes(sample, hr_tar_stride(entry)))
            return hr_fail(err, HR_ERR_CORRUPT, "a member is cut off");
        out->key_length = key_length_of(entry);
        if (!out->key_length) continue;
        if (entry->kind == HR_TAR_INDIRECT)
            return hr_fail(err, HR_ERR_CORRUPT,
                           "%s is a link or a sparse file; make the archive with tar's --dereference and "
                           "--hard-dereference, and without --sparse",
                           entry->name);
        out->bytes = (hr_span){rest.data + entry->header_size, entry->size};
        out->is_gzipped = hr_member_tidy_suffix(entry->name + out->key_length + 1);
        out->suffix = entry->name + out->key_length + 1;
        break;
    }
    return HR_OK;
}
