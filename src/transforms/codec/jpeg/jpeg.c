#include "transforms/codec/jpeg/jpeg.h"

#include "transforms/codec/jpeg/region.h"
#include "transforms/codec/jpeg/walk.h"

static hr_status open_by_entry(hr_jpeg *jpeg, hr_workspace *work, hr_error *err) {
    const hr_jpeg_kernels *kernels = &work->dsp.jpeg;
    hr_encoded *encoded = jpeg->encoded;
    if (!hr_seek_entry_open(&jpeg->entry, encoded->seek_entry, encoded->bytes.size, kernels)) return HR_OK;
    hr_span header = {.size = jpeg->entry.scan_offset};
    HR_TRY(hr_encoded_read(encoded, 0, header.size, &work->scratch, &header.data, err));
    jpeg->entry_is_stored = kernels->checksum(header.data, header.size) == jpeg->entry.header_checksum &&
                            hr_jpeg_parse_header(header, &jpeg->header) &&
                            hr_seek_entry_describes(&jpeg->entry, &jpeg->header);
    return HR_OK;
}

static hr_status open_by_walk(hr_jpeg *jpeg, hr_workspace *work, bool *is_ours, hr_error *err) {
    hr_encoded *encoded = jpeg->encoded;
    jpeg->entry_is_stored = false;
    encoded->entry_refused |= encoded->seek_entry.size > 0;
    HR_TRY(hr_encoded_read_all(encoded, &work->scratch, err));
    *is_ours = hr_jpeg_parse_header(encoded->bytes, &jpeg->header);
    if (!*is_ours) return HR_OK;
    encoded->walked = true;
    return hr_jpeg_walk(encoded->bytes, &jpeg->header, hr_seek_finest_spacing(&jpeg->header), work,
                        &jpeg->entry, is_ours, err);
}

hr_status hr_jpeg_open(hr_jpeg *out, hr_encoded *encoded, hr_workspace *work, bool *is_ours, hr_error *err) {
    out->encoded = encoded;
    out->entry_is_stored = false;
    if (encoded->seek_entry.size > 0) HR_TRY(open_by_entry(out, work, err));
    *is_ours = true;
    return out->entry_is_stored ? HR_OK : open_by_walk(out, work, is_ours, err);
}

hr_status hr_jpeg_read_rows(const hr_jpeg *jpeg, hr_box mcus, hr_workspace *work, const uint8_t **rows,
                            bool *is_sound, hr_error *err) {
    int first_row = mcus.y, end_row = first_row + mcus.height;
    hr_byte_range range = hr_seek_entry_rows(&jpeg->entry, first_row, end_row);
    HR_TRY(hr_encoded_read(jpeg->encoded, range.start, range.end - range.start, &work->scratch, rows, err));
    *is_sound = !jpeg->entry_is_stored ||
                hr_seek_entry_rows_match(&jpeg->entry, first_row, end_row, *rows, &work->dsp.jpeg);
    return HR_OK;
}

static hr_status decode_by_entry(const hr_jpeg *jpeg, const hr_jpeg_region *region, hr_workspace *work,
                                 bool *is_sound, hr_error *err) {
    const uint8_t *rows;
    HR_TRY(hr_jpeg_read_rows(jpeg, region->mcus, work, &rows, is_sound, err));
    return *is_sound ? hr_jpeg_decode_region(region, &jpeg->header, &jpeg->entry, rows, work, is_sound, err)
                     : HR_OK;
}

hr_status hr_jpeg_decode(hr_jpeg *jpeg, hr_box reach, int coarsest, hr_workspace *work, hr_planes *out,
                         bool *is_ours, hr_error *err) {
    hr_jpeg_region region;
    HR_TRY(hr_jpeg_plan_region(&region, &jpeg->header, reach, coarsest, &work->scratch, err));
    *out = region.planes;
    HR_TRY(decode_by_entry(jpeg, &region, work, is_ours, err));
    if (*is_ours || !jpeg->entry_is_stored) return HR_OK;

    hr_seek_entry refused = jpeg->entry;
    HR_TRY(open_by_walk(jpeg, work, is_ours, err));
    if (!*is_ours) return HR_OK;
    if (!hr_seek_entry_describes(&refused, &jpeg->header))
        return hr_fail(err, HR_ERR_IO, "the picture changed while it was being read");
    return hr_jpeg_decode(jpeg, reach, coarsest, work, out, is_ours, err);
}

void hr_jpeg_prefetch(const hr_extent *file, const hr_seek_entry *entry, hr_box reach) {
    enum { CHROMA_MARGIN = 2 }; /* pixels beyond the reach that interpolated planes may need */
    int first_row = HR_MAX(reach.y - CHROMA_MARGIN, 0) / entry->mcu_size.height;
    int end_row = HR_CEIL_DIV(HR_MIN(reach.y + reach.height + CHROMA_MARGIN, entry->picture.height),
                              entry->mcu_size.height);
    hr_byte_range rows = hr_seek_entry_rows(entry, first_row, end_row);
    hr_file_prefetch(file->file, file->offset, entry->scan_offset);
    hr_file_prefetch(file->file, file->offset + rows.start, rows.end - rows.start);
}
