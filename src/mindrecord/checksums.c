#include "mindrecord/checksums.h"

#include "core/bytes.h"
#include "core/crc32c.h"

enum { PIECE_SIZE = 64 << 10, MEMORY_LIMIT = 1 << 20 };

static uint32_t checksum_of(const hr_span records[HR_RECORD_KINDS]) {
    uint32_t crc = 0;
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++)
        crc = hr_crc32c(crc, records[kind].data, records[kind].size);
    return crc;
}

hr_status hr_checksum_compare(hr_file *file, const hr_record_header *header, uint64_t row,
                              const hr_span records[HR_RECORD_KINDS], hr_error *err) {
    if (!header->checksums_at) return HR_OK;
    uint8_t stored[HR_CHECKSUM_SIZE];
    HR_TRY(hr_file_read(file, header->checksums_at + row * sizeof stored, sizeof stored, stored, err));
    uint32_t found = checksum_of(records), written = hr_load_u32le(stored);
    if (found == written) return HR_OK;
    return hr_fail(err, HR_ERR_CORRUPT,
                   "the row has changed: its checksum is %08" PRIx32 ", but was written as %08" PRIx32, found,
                   written);
}

hr_checksum_writer hr_checksums_start(const char *path) {
    return (hr_checksum_writer){.earlier = {.path = path, .memory_limit = MEMORY_LIMIT}};
}

static hr_status spool_latest(hr_checksum_writer *writer, hr_error *err) {
    const hr_span item[HR_SPOOL_PARTS] = {{writer->latest.data, writer->latest.size},
                                          {writer->latest.data, 0}};
    writer->latest.size = 0;
    return item[0].size ? hr_spool_add(&writer->earlier, item, err) : HR_OK;
}

hr_status hr_checksums_add(hr_checksum_writer *writer, const hr_span records[HR_RECORD_KINDS],
                           hr_error *err) {
    void *place = hr_buffer_extend(&writer->latest, HR_CHECKSUM_SIZE);
    if (!place) return hr_fail_memory(err);
    hr_store_u32le(place, checksum_of(records));
    return writer->latest.size < PIECE_SIZE ? HR_OK : spool_latest(writer, err);
}

hr_status hr_checksums_checkpoint(hr_checksum_writer *writer, hr_journal *journal, hr_error *err) {
    HR_TRY(hr_journal_buffer(journal, &writer->latest, err));
    return hr_spool_checkpoint(&writer->earlier, journal, err);
}

typedef struct {
    hr_staged_file *file;
    uint64_t offset;
} table_end;

static hr_status write_piece(void *context, const hr_span item[HR_SPOOL_PARTS], hr_error *err) {
    table_end *end = context;
    HR_TRY(hr_staged_write(end->file, end->offset, item[0].data, item[0].size, err));
    end->offset += item[0].size;
    return HR_OK;
}

hr_status hr_checksums_write(hr_checksum_writer *writer, hr_staged_file *file, uint64_t offset,
                             hr_error *err) {
    HR_TRY(spool_latest(writer, err));
    hr_buffer_free(&writer->latest);
    return hr_spool_drain(&writer->earlier, write_piece, &(table_end){file, offset}, err);
}

void hr_checksums_free(hr_checksum_writer *writer) {
    hr_buffer_free(&writer->latest);
    hr_spool_free(&writer->earlier);
}
