#include "mindrecord/reader.h"

#include "core/parts.h"
#include "mindrecord/blob_record.h"
#include "mindrecord/checksums.h"
#include "mindrecord/open_set.h"
#include "mindrecord/raw_record.h"

enum {
    INDEX_AHEAD = 16 << 20,      /* of a remote .db: some 200,000 rows */
    KEPT_BYTES_LIMIT = 64 << 20, /* raw pages stay in memory up to this much, which saves a read a row */
    SMALL_BLOB = 16 << 10,       /* up to this size, reading unwanted fields is cheaper than avoiding them */
};

const hr_schema *hr_record_schema(const hr_record_reader *reader) {
    return &reader->mapping->schema;
}

uint64_t hr_record_rows(const hr_record_reader *reader) {
    return reader->rows;
}

const hr_record_shard *hr_record_shards(const hr_record_reader *reader, size_t *count) {
    *count = reader->shard_count;
    return reader->summaries;
}

const hr_file *hr_record_shard_file(const hr_record_reader *reader, size_t shard) {
    return reader->shards[shard].file;
}

const char *hr_record_set_id(const hr_record_reader *reader) {
    return reader->set_id;
}

size_t hr_record_shard_of(const hr_record_reader *reader, uint64_t row) {
    return HR_PART_OF_ROW(reader->summaries, reader->shard_count, row);
}

typedef struct {
    hr_record_reader *reader;
    const hr_open_shard *shard;
    uint64_t row; /* within the shard */
    size_t group, index;
} row_place;

static hr_status find_row(hr_record_reader *reader, uint64_t row, row_place *out, hr_error *err) {
    if (row >= reader->rows)
        return hr_fail(err, HR_ERR_INVALID, "%s: there is no row %" PRIu64 "; the set has %" PRIu64,
                       reader->summaries[0].path, row, reader->rows);
    size_t shard = hr_record_shard_of(reader, row);
    *out = (row_place){reader, &reader->shards[shard], .row = row - reader->summaries[shard].first_row};
    out->group = HR_PART_OF_ROW(out->shard->header.groups, out->shard->header.group_count, out->row);
    out->index = out->row - out->shard->header.groups[out->group].first_row;
    return HR_OK;
}

static hr_status name_row(const row_place *place, hr_status status, hr_error *err) {
    if (status != HR_OK)
        hr_error_prefix(err, "%s: row %" PRIu64, hr_file_path(place->shard->file), place->row);
    return status;
}

static bool reserve_kept_bytes(hr_record_reader *reader, size_t size) {
    if (atomic_fetch_add(&reader->kept_bytes, size) + size <= KEPT_BYTES_LIMIT) return true;
    atomic_fetch_sub(&reader->kept_bytes, size);
    return false;
}

static hr_status build_table(const row_place *place, hr_record_kind kind, hr_error *err) {
    const hr_record_header *header = &place->shard->header;
    const hr_record_group *group = &header->groups[place->group];
    if (kind == HR_RECORD_BLOB && place->shard->remote_index) {
        hr_row_table *indexed =
            hr_row_table_from_index(place->shard->file, place->shard->remote_index, &header->geometry, group);
        place->shard->tables[place->group].tables[kind] = indexed;
        if (indexed) return HR_OK;
    }
    bool keep = kind == HR_RECORD_RAW && reserve_kept_bytes(place->reader, group->runs[kind].size);
    hr_row_table *table;
    hr_status status =
        hr_row_table_build(place->shard->file, &header->geometry, group, kind, keep, &table, err);
    if (status == HR_OK)
        place->shard->tables[place->group].tables[kind] = table;
    else if (keep)
        atomic_fetch_sub(&place->reader->kept_bytes, group->runs[kind].size);
    return status;
}

static hr_status get_table(const row_place *place, hr_record_kind kind, const hr_row_table **out,
                           hr_error *err) {
    hr_group_tables *group = &place->shard->tables[place->group];
    *out = atomic_load(&group->tables[kind]);
    if (*out) return HR_OK;
    pthread_mutex_lock(&group->building);
    hr_status status = atomic_load(&group->tables[kind]) ? HR_OK : build_table(place, kind, err);
    pthread_mutex_unlock(&group->building);
    *out = atomic_load(&group->tables[kind]);
    return status;
}

static hr_status read_raw(const row_place *place, hr_arena *arena, const hr_raw_entry **out, hr_error *err) {
    const hr_row_table *table;
    hr_span record;
    HR_TRY(get_table(place, HR_RECORD_RAW, &table, err));
    HR_TRY(hr_row_table_read(table, place->index, arena, &record, err));
    return hr_raw_parse(place->reader->mapping, record, arena, out, err);
}

/* Goes through the fields of a blob record, whether that is in memory or still in its file. */
typedef struct {
    hr_extent record;
    const uint8_t *loaded; /* all of the record, or NULL */
    uint64_t position;
    size_t fields_left;
    bool has_lengths;
} blob_walk;

static hr_status start_walk(const row_place *place, blob_walk *out, hr_error *err) {
    const hr_row_table *table;
    HR_TRY(get_table(place, HR_RECORD_BLOB, &table, err));
    if (table->is_from_index) HR_TRY(hr_row_table_confirm(table, place->index, err));
    size_t fields = place->reader->mapping->blob_field_count;
    *out = (blob_walk){hr_row_table_locate(table, place->index), .fields_left = fields,
                       .has_lengths = fields > 1};
    return hr_check_bytes(HR_LIMIT_ROW_BYTES, "the record", out->record.size, err);
}

static hr_status read_field_length(blob_walk *walk, uint64_t *length, hr_error *err) {
    uint8_t prefix[HR_RECORD_PREFIX];
    if (walk->record.size - walk->position < sizeof prefix)
        return hr_fail(err, HR_ERR_CORRUPT, "the blob record ends before this field");
    if (walk->loaded)
        memcpy(prefix, walk->loaded + walk->position, sizeof prefix);
    else
        HR_TRY(hr_file_read(walk->record.file, walk->record.offset + walk->position, sizeof prefix, prefix,
                            err));
    walk->position += sizeof prefix;
    *length = hr_load_u64be(prefix);
    return HR_OK;
}

static hr_status next_field(blob_walk *walk, hr_extent *out, hr_error *err) {
    uint64_t length = walk->record.size;
    if (walk->has_lengths) HR_TRY(read_field_length(walk, &length, err));
    uint64_t left = walk->record.size - walk->position;
    walk->fields_left--;
    if (length > left || (walk->fields_left == 0 && length != left))
        return hr_fail(err, HR_ERR_CORRUPT,
                       "the field claims %" PRIu64 " bytes, but its blob record has %" PRIu64 " left", length,
                       left);
    *out = (hr_extent){walk->record.file, walk->record.offset + walk->position, length};
    walk->position += length;
    return HR_OK;
}

/* The records of one row, as far as the wanted columns need them. */
typedef struct {
    const hr_record_header *header;
    const hr_raw_entry *entries;
    blob_walk walk;
    hr_arena *arena;
} row_records;

static hr_status fetch_records(const row_place *place, const bool *wanted, row_records *out, hr_error *err) {
    const hr_record_mapping *mapping = out->header->mapping;
    bool needs_raw = false;
    size_t wanted_blobs = 0;
    for (size_t i = 0; i < mapping->field_count; i++) {
        const hr_record_field *field = &mapping->fields[i];
        if (wanted && !wanted[field->column]) continue;
        needs_raw |= !field->in_blob || field->has_row_shape;
        wanted_blobs += field->in_blob;
    }
    if (needs_raw) HR_TRY(read_raw(place, out->arena, &out->entries, err));
    if (wanted_blobs == 0) return HR_OK;

    HR_TRY(start_walk(place, &out->walk, err));
    if (wanted_blobs < mapping->blob_field_count && out->walk.record.size > SMALL_BLOB) return HR_OK;
    hr_span record;
    HR_TRY(hr_extent_read(out->walk.record, out->arena, &record, err));
    out->walk.loaded = record.data;
    return HR_OK;
}

/* Steps over the field if `out` is NULL. */
static hr_status decode_blob_field(row_records *records, size_t position, hr_tensor *out, hr_error *err) {
    blob_walk *walk = &records->walk;
    if (walk->fields_left == 0) return HR_OK; /* no blob field is wanted */
    hr_extent extent;
    HR_TRY(next_field(walk, &extent, err));
    if (!out) return HR_OK;

    hr_span encoding;
    if (walk->loaded)
        encoding = (hr_span){walk->loaded + (extent.offset - walk->record.offset), extent.size};
    else
        HR_TRY(hr_extent_read(extent, records->arena, &encoding, err));

    const hr_record_mapping *mapping = records->header->mapping;
    const hr_record_field *field = &mapping->fields[position];
    const hr_column *declared = &mapping->schema.columns[field->column];
    hr_column column = *declared;
    if (field->has_row_shape)
        HR_TRY(hr_raw_row_shape(declared, &records->entries[position], &column.shape, err));
    return hr_blob_decode_field(field, &column, records->header->packed, encoding, records->arena, out, err);
}

static hr_status read_row(const row_place *place, const bool *wanted, hr_arena *arena, hr_tensor *values,
                          hr_error *err) {
    row_records records = {.header = &place->shard->header, .arena = arena};
    HR_TRY(fetch_records(place, wanted, &records, err));
    const hr_record_mapping *mapping = records.header->mapping;
    for (size_t i = 0; i < mapping->field_count; i++) {
        const hr_record_field *field = &mapping->fields[i];
        const hr_column *column = &mapping->schema.columns[field->column];
        hr_tensor *out = !wanted || wanted[field->column] ? &values[field->column] : NULL;
        hr_status status = HR_OK;
        if (field->in_blob)
            status = decode_blob_field(&records, i, out, err);
        else if (out)
            status = hr_raw_column_value(field, column, &records.entries[i], arena, out, err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "column \"%s\"", column->name);
        return status;
    }
    return HR_OK;
}

hr_status hr_record_read(hr_record_reader *reader, uint64_t row, const bool *wanted, hr_arena *arena,
                         hr_tensor *values, hr_error *err) {
    row_place place;
    HR_TRY(find_row(reader, row, &place, err));
    return name_row(&place, read_row(&place, wanted, arena, values, err), err);
}

static hr_status check_row(const row_place *place, hr_arena *arena, hr_error *err) {
    hr_span records[HR_RECORD_KINDS];
    for (int kind = 0; kind < HR_RECORD_KINDS; kind++) {
        const hr_row_table *table;
        HR_TRY(get_table(place, kind, &table, err));
        HR_TRY(hr_row_table_read(table, place->index, arena, &records[kind], err));
    }
    return hr_checksum_compare(place->shard->file, &place->shard->header, place->row, records, err);
}

hr_status hr_record_check_row(hr_record_reader *reader, uint64_t row, hr_arena *arena, hr_error *err) {
    row_place place;
    HR_TRY(find_row(reader, row, &place, err));
    return place.shard->header.checksums_at ? name_row(&place, check_row(&place, arena, err), err) : HR_OK;
}

static hr_status locate_field(const row_place *place, size_t position, hr_extent *out, hr_error *err) {
    blob_walk walk;
    HR_TRY(start_walk(place, &walk, err));
    /* Goes on to the last field, since only that shows whether the lengths add up. */
    for (size_t i = 0; walk.fields_left > 0; i++) {
        hr_extent passed;
        if (place->reader->mapping->fields[i].in_blob)
            HR_TRY(next_field(&walk, i == position ? out : &passed, err));
    }
    return HR_OK;
}

hr_status hr_record_locate(hr_record_reader *reader, uint64_t row, size_t column, hr_extent *out,
                           hr_error *err) {
    const hr_schema *schema = hr_record_schema(reader);
    if (column >= schema->column_count || schema->columns[column].dtype != HR_BYTES ||
        schema->columns[column].shape.rank != 0)
        return hr_fail(err, HR_ERR_TYPE, "%s: column %zu is not a scalar of bytes", reader->summaries[0].path,
                       column);
    row_place place;
    HR_TRY(find_row(reader, row, &place, err));
    return name_row(&place, locate_field(&place, reader->mapping->field_of_column[column], out, err), err);
}

static void expect_table(const row_place *place, hr_record_kind kind) {
    const hr_open_shard *shard = place->shard;
    if (atomic_load(&shard->tables[place->group].tables[kind])) return;
    hr_extent needed =
        hr_run_extent(shard->file, &shard->header.geometry, &shard->header.groups[place->group].runs[kind]);
    if (kind == HR_RECORD_BLOB && shard->remote_index)
        needed = (hr_extent){shard->remote_index, 0, INDEX_AHEAD};
    hr_file_prefetch(needed.file, needed.offset, needed.size);
}

hr_status hr_record_expect(hr_record_reader *reader, uint64_t row, size_t column, bool is_near,
                           hr_error *err) {
    row_place place;
    HR_TRY(find_row(reader, row, &place, err));
    const hr_record_field *field = &reader->mapping->fields[reader->mapping->field_of_column[column]];
    hr_record_kind kind = field->in_blob ? HR_RECORD_BLOB : HR_RECORD_RAW;
    if (field->has_row_shape) expect_table(&place, HR_RECORD_RAW);
    expect_table(&place, kind);
    /* Building any other table would wait for its whole page. */
    const hr_row_table *table = atomic_load(&place.shard->tables[place.group].tables[kind]);
    if (!is_near || (!table && !(field->in_blob && place.shard->remote_index))) return HR_OK;
    HR_TRY(get_table(&place, kind, &table, err));
    hr_extent record = hr_row_table_locate(table, place.index);
    if (!table->kept)
        hr_file_prefetch(record.file, record.offset - HR_RECORD_PREFIX, record.size + HR_RECORD_PREFIX);
    return HR_OK;
}
