/* Google's Speech Commands: WORD/SPEAKER_nohash_NUMBER.wav, and two lists of the files that are held out. */
#include "core/path.h"
#include "core/text_file.h"
#include "dataset/sources/audio/sound_files.h"
#include "dataset/sources/folder_scan.h"
#include "dataset/sources/list_lines.h"
#include "transforms/audio/sound_file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL = 2, SPEAKER_ID, UTTERANCE_NUMBER };

static const hr_column columns[] = {HR_WAVEFORM_COLUMNS,
                                    {"label", HR_STRING, {0}},
                                    {"speaker_id", HR_STRING, {0}},
                                    {"utterance_number", HR_I32, {0}}};

typedef enum { TRAIN, VALID, TEST, ALL, SPLIT_COUNT } split;

static const char *const split_names[] = {
    [TRAIN] = "train", [VALID] = "valid", [TEST] = "test", [ALL] = "all"};
static const char *const list_names[] = {[VALID] = "validation_list.txt", [TEST] = "testing_list.txt"};

static hr_status parse_name(const char *name, hr_arena *arena, hr_tensor *values, hr_error *err) {
    static const char separator[] = "_nohash_";
    enum { MOST_DIGITS = 9 };
    const char *speaker = hr_path_name(name), *speaker_end = strstr(speaker, separator);
    const char *digits = speaker_end ? speaker_end + strlen(separator) : "";
    size_t digit_count = strspn(digits, "0123456789");
    if (digit_count == 0 || digit_count > MOST_DIGITS || digits[digit_count] != '.')
        return hr_fail(err, HR_ERR_CORRUPT, "the name is not of the form SPEAKER_nohash_NUMBER.wav");
    HR_TRY(hr_tensor_alloc(&values[UTTERANCE_NUMBER], HR_I32, &(hr_shape){0}, arena, err));
    hr_tensor_set_integer(&values[UTTERANCE_NUMBER], 0, strtol(digits, NULL, 10));
    HR_TRY(hr_tensor_of_span(&values[LABEL], HR_STRING, name, strcspn(name, "/"), arena, err));
    return hr_tensor_of_span(&values[SPEAKER_ID], HR_STRING, speaker, (size_t)(speaker_end - speaker), arena,
                             err);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    const hr_sound_files *files = (const hr_sound_files *)base;
    hr_status status = parse_name(files->names[request->row], request->arena, values, err);
    HR_TRY(hr_sound_files_blame(base, request->row, status, err));
    return hr_sound_files_decode(files, request, values, err);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const hr_scanned_file *)a)->name, ((const hr_scanned_file *)b)->name);
}

typedef struct {
    const char *root;
    hr_scanned_file *files; /* sorted by name */
    split *splits;
    size_t count;
} recordings;

static hr_status apply_list(hr_source *base, const recordings *all, split which, hr_error *err) {
    const char *path = hr_path_join(&base->arena, all->root, list_names[which]);
    if (!path) return hr_fail_memory(err);
    hr_list_lines lines = {0};
    HR_TRY(hr_read_text_within(path, HR_LIMIT_LIST_BYTES, &base->arena, &lines.rest, err));
    size_t absent = 0;
    for (hr_span line; hr_take_listed_line(&lines, &line);) {
        char *name =
            hr_arena_printf(&base->arena, "%.*s", (int)HR_MIN(line.size, PATH_MAX), (const char *)line.data);
        if (!name) return hr_fail_memory(err);
        for (char *slash = strchr(name, '\\'); slash; slash = strchr(slash, '\\')) *slash = '/';
        hr_scanned_file key = {.name = strncmp(name, "./", 2) == 0 ? name + 2 : name};
        const hr_scanned_file *file = bsearch(&key, all->files, all->count, sizeof key, compare_names);
        if (file) all->splits[file - all->files] = which;
        absent += !file;
    }
    if (absent) hr_notice(&base->observer, "%s: %zu of the files that it lists are not there", path, absent);
    return HR_OK;
}

static hr_status choose_rows(hr_sound_files *files, const char *root, hr_buffer *found, split wanted,
                             hr_error *err) {
    recordings all = {root, (hr_scanned_file *)found->data, NULL, found->size / sizeof *all.files};
    all.splits = hr_arena_array(&files->base.arena, all.count, sizeof *all.splits);
    if (!all.splits) return hr_fail_memory(err);
    qsort(all.files, all.count, sizeof *all.files, compare_names);
    for (split which = VALID; which <= TEST; which++) {
        /* "all" needs no list, but one that is there shows whether recordings were lost. */
        bool is_checked = wanted == ALL && hr_folder_has(root, list_names[which]);
        if (wanted == TRAIN || wanted == which || is_checked)
            HR_TRY(apply_list(&files->base, &all, which, err));
    }
    HR_TRY(hr_sound_files_start(files, root, all.count, err));
    for (size_t i = 0; i < all.count; i++)
        if (wanted == ALL || all.splits[i] == wanted) hr_sound_files_add(files, all.files[i].name);
    return HR_OK;
}

/* Not _background_noise_, which holds no utterances. */
static hr_status list_words(const char *root, hr_arena *arena, hr_text_list *out, hr_error *err) {
    hr_folder listing;
    HR_TRY(hr_list_folder(root, arena, &listing, err));
    const char **words = hr_arena_array(arena, listing.count + 1, sizeof *words);
    if (!words) return hr_fail_memory(err);
    *out = (hr_text_list){words, 0};
    for (const hr_folder_entry *entry = listing.entries; entry < listing.entries + listing.count; entry++)
        if (entry->kind == HR_PATH_FOLDER && !strchr("._", entry->name[0])) words[out->count++] = entry->name;
    if (out->count > 0) return HR_OK;
    return hr_fail(err, HR_ERR_IO, "%s: found no folders of words, such as yes/", root);
}

static split split_of(const char *usage) {
    split which = TRAIN;
    while (usage && which < SPLIT_COUNT && strcmp(usage, split_names[which]) != 0) which++;
    return which;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods methods = {
        .read = read_row, HR_SOUND_FILES_METHODS, .digest_of = "file names"};
    static const char *const extension = ".wav";
    const hr_source_files *params = bound;
    base->methods = &methods;
    base->schema = (hr_schema){.columns = columns, .column_count = HR_COUNTOF(columns)};
    split wanted = split_of(params->usage);
    if (wanted == SPLIT_COUNT)
        return hr_fail(err, HR_ERR_INVALID,
                       "\"usage\" must be \"train\", \"valid\", \"test\" or \"all\", not \"%s\"",
                       params->usage);
    if (params->path.count > 1) return hr_fail(err, HR_ERR_INVALID, "\"path\" must be one folder");
    HR_TRY(hr_sound_load_library(err));
    const char *root = params->path.values[0];
    hr_folder_scan scan = {.extensions = {&extension, 1}};
    HR_TRY(list_words(root, &base->arena, &scan.classes, err));
    hr_status status = hr_scan_folders(&scan, params->path, &base->arena, err);
    if (status == HR_OK) status = choose_rows((hr_sound_files *)base, root, &scan.files, wanted, err);
    hr_buffer_free(&scan.files);
    return status;
}

static bool recognise(const char *path) {
    return hr_folder_has(path, list_names[VALID]) && hr_folder_has(path, list_names[TEST]);
}

static bool has_split(const char *path, const char *usage) {
    return split_of(usage) != SPLIT_COUNT && recognise(path);
}

static const hr_param params[] = {
    {HR_PATH_PARAM,
     .doc = "The folder with validation_list.txt, testing_list.txt and a folder for each word."},
    {HR_USAGE_PARAM,
     .doc = "\"train\" (the default: what neither list names), \"valid\", \"test\" or \"all\"."},
};

const hr_source_kind hr_source_speech_commands = {
    .descriptor =
        {"speech_commands",
         "The Speech Commands set. Gives waveform (float32 [channels, time]), sample_rate, label (the "
         "word), speaker_id and utterance_number.",
         HR_PARAMS(hr_source_files, params)},
    .size = sizeof(hr_sound_files),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
    .revision = hr_sound_files_revision,
};
