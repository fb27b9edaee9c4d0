/* What the sources share whose rows are the sound files of one folder. */
#ifndef HR_DATASET_SOURCES_AUDIO_SOUND_FILES_H
#define HR_DATASET_SOURCES_AUDIO_SOUND_FILES_H

#include "dataset/source.h"

/* The first member of such a source's own struct. */
typedef struct {
    hr_source base;
    const char *root;
    const char **names; /* by row, relative to `root` */
    hr_digest listing;  /* of the names, and of whatever else the source knows without reading them */
} hr_sound_files;

#define HR_SOUND_FILES_METHODS                                                                               \
    .name_row = hr_sound_files_name_row, .digest = hr_sound_files_digest, .stamp = hr_sound_files_stamp

void hr_sound_files_name_row(const hr_source *source, uint64_t row, hr_error *err);
bool hr_sound_files_digest(hr_source *source, hr_digest *digest);
hr_status hr_sound_files_stamp(hr_source *source, hr_digest *stamp, hr_error *err);
unsigned hr_sound_files_revision(const hr_column *column);

/* Makes room for up to `most_rows` calls of hr_sound_files_add(). */
HR_MUST_USE hr_status hr_sound_files_start(hr_sound_files *files, const char *root, size_t most_rows,
                                           hr_error *err);
void hr_sound_files_add(hr_sound_files *files, const char *name);

/* If `status` is a failure, names the row in the message. Returns `status`. */
hr_status hr_sound_files_blame(const hr_source *source, uint64_t row, hr_status status, hr_error *err);

HR_MUST_USE hr_status hr_sound_files_read(const hr_sound_files *files, const hr_row_request *request,
                                          hr_span *out, hr_error *err);

/* For a source whose first columns are these two. It needs hr_sound_load_library(). */
#define HR_WAVEFORM_COLUMNS                                                                                  \
    {"waveform", HR_F32, {2, {-1, -1}}}, {                                                                   \
        "sample_rate", HR_I32, {                                                                             \
            0                                                                                                \
        }                                                                                                    \
    }
HR_MUST_USE hr_status hr_sound_files_decode(const hr_sound_files *files, const hr_row_request *request,
                                            hr_tensor *values, hr_error *err);

/* Whether `folder` has an entry of this name. */
bool hr_folder_has(const char *folder, const char *name);

#endif
