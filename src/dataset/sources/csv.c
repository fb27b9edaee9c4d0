#include "dataset/tables/csv.h"

#include "core/path.h"

#include <math.h>
#include <string.h>

static bool is_one_of(const char *text, const char *allowed) {
    return !text || (strlen(text) == 1 && strchr(allowed, text[0]));
}

static hr_status check(const void *bound, hr_error *err) {
    const hr_csv_params *params = bound;
    const char *delimiter = params->field_delim;
    if (delimiter && (strlen(delimiter) != 1 || is_one_of(delimiter, "\"\r\n")))
        return hr_fail(err, HR_ERR_INVALID,
                       "\"field_delim\" must be one ASCII character, and no quote or line end");
    if (!is_one_of(params->decimal, ".,"))
        return hr_fail(err, HR_ERR_INVALID, "\"decimal\" must be \".\" or \",\"");
    if (!is_one_of(params->thousands, ".,' _") ||
        (params->thousands && params->decimal && params->thousands[0] == params->decimal[0]))
        return hr_fail(err, HR_ERR_INVALID,
                       "\"thousands\" must be one of . , ' _ or a space, and not the \"decimal\"");
    return hr_table_check_params(bound, err);
}

static bool recognise(const char *path) {
    return hr_path_kind_of(path) == HR_PATH_FILE &&
           (hr_path_has_format_suffix(path, ".csv") || hr_path_has_format_suffix(path, ".tsv"));
}

static const char *const header_choices[] = {"auto", "present", "absent", NULL};
static const char *const quote_choices[] = {"auto", "syntax", "text", NULL};

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "Files with the same columns, plain or compressed with gzip or zstd."},
    {HR_PARAM(hr_csv_params, field_delim, TEXT), .fallback = "null",
     .doc = "By default the one of tab, semicolon, comma and bar under which the first rows agree best."},
    {HR_PARAM(hr_csv_params, header, CHOICE), .fallback = "\"auto\"", .choices = header_choices,
     .doc =
         "By default the first row names the columns, unless it holds numbers or \"column_names\" is given."},
    {HR_PARAM(hr_csv_params, column_names, TEXTS), .fallback = "null", .min_count = 1,
     .doc = "A name for every field. Without a name, the third column is column_2."},
    {HR_PARAM(hr_csv_params, skip_lines, INT), .fallback = "-1", .min = -1, .max = INFINITY,
     .doc = "The lines above the table. With -1, a title above a header is recognised."},
    {HR_PARAM(hr_csv_params, quotes, CHOICE), .fallback = "\"auto\"", .choices = quote_choices,
     .doc = "Whether double quotes enclose fields. By default they do, except between tabs if they do not "
            "pair up."},
    {HR_PARAM(hr_csv_params, decimal, TEXT), .fallback = "null",
     .doc = "The decimal mark. By default a point, or a comma if the numbers show it and it is not the "
            "delimiter."},
    {HR_PARAM(hr_csv_params, thousands, TEXT), .fallback = "null",
     .doc = "The mark between groups of three digits, if there is one."},
    {HR_PARAM(hr_csv_params, missing, TEXTS),
     .fallback = "[\"\", \"NA\", \"N/A\", \"n/a\", \"#N/A\", \"NaN\", \"nan\", \"NULL\", \"null\"]",
     .doc = "What stands for a missing value. In a column of text, quotes make it plain text."},
    HR_TABLE_PARAMS,
};

const hr_source_kind hr_source_csv = {
    .descriptor = {"csv", "CSV and TSV files, as programs and spreadsheets save them. Gives their columns.",
                   HR_PARAMS(hr_csv_params, params), .check = check},
    .size = sizeof(hr_csv_source),
    .open = hr_csv_open,
    .recognise = recognise,
    .revision = hr_table_revision,
};
