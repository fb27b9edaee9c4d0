#include "dataset/sources/arrays/array_files.h"

#include "core/parts.h"
#include "core/value_size.h"
#include "dataset/file_stamp.h"

hr_status hr_array_files_open(hr_array_files *source, const hr_source_files *paths,
                              hr_describe_file_fn describe, hr_error *err) {
    hr_source *base = &source->base;
    HR_TRY(hr_refuse_usage(paths->path.values[0], paths->usage, err));
    source->files = hr_arena_array(&base->arena, paths->path.count, sizeof *source->files);
    if (!source->files) return hr_fail_memory(err);
    for (size_t i = 0; i < paths->path.count; i++) {
        hr_array_file *file = &source->files[source->file_count++];
        file->first_row = base->rows;
        HR_TRY(hr_file_open(paths->path.values[i], &file->file, err));
        hr_status status = describe(source, file, err);
        if (status == HR_OK) status = hr_check_column_size(&source->column, err);
        if (status == HR_OK && file->rows > INT64_MAX - base->rows)
            status = hr_fail(err, HR_ERR_CORRUPT, "too many rows");
        if (status != HR_OK) hr_error_prefix(err, "%s", paths->path.values[i]);
        HR_TRY(status);
        base->rows += file->rows;
    }
    base->schema = (hr_schema){.columns = &source->column, .column_count = 1};
    return hr_schema_check(&base->schema, err);
}

const hr_array_file *hr_array_file_of(const hr_array_files *source, uint64_t row) {
    return source->files + HR_PART_OF_ROW(source->files, source->file_count, row);
}

void hr_array_files_name_row(const hr_source *source, uint64_t row, hr_error *err) {
    const hr_array_file *file = hr_array_file_of((const hr_array_files *)source, row);
    hr_error_prefix(err, "%s: row %" PRIu64, hr_file_path(file->file), row - file->first_row);
}

hr_status hr_array_files_stamp(hr_source *base, hr_digest *stamp, hr_error *err) {
    const hr_array_files *source = (const hr_array_files *)base;
    for (size_t i = 0; i < source->file_count; i++) HR_TRY(hr_stamp_file(stamp, source->files[i].file, err));
    return HR_OK;
}

void hr_array_files_close(hr_source *base) {
    const hr_array_files *source = (const hr_array_files *)base;
    for (size_t i = 0; i < source->file_count; i++) hr_file_close(source->files[i].file);
}
