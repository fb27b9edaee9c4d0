/* The files of a recording: their names, replacing them, and keeping them apart from an earlier run's. */
#ifndef HR_TRAIN_RECORDING_FILES_H
#define HR_TRAIN_RECORDING_FILES_H

#include "core/arena.h"
#include "core/json.h"

#define HR_RUN_FILE "run.json"
#define HR_GRAPH_FILE "graph.json"
#define HR_PIPELINE_FILE "pipeline.json"
#define HR_SAMPLES_FILE "samples.json"
#define HR_PROFILE_FILE "profile.json"
#define HR_TRACE_FILE "trace.json"
#define HR_SHEETS_FOLDER "samples"

/* The paths that these give lie in `arena`. */

/* `path` itself; or a folder within it, if a file that is not ours has one of the names above. */
HR_MUST_USE hr_status hr_recording_choose_folder(const char *path, hr_arena *arena, const char **out,
                                                 hr_error *err);

/* Creates the first of "STEM.1", "STEM.2" and so on that is not there. */
HR_MUST_USE hr_status hr_make_numbered_folder(const char *folder, const char *stem, hr_arena *arena,
                                              const char **out, hr_error *err);

/* Moves the recording in `folder` to a numbered folder. *out is NULL if there was none. */
HR_MUST_USE hr_status hr_recording_set_aside(const char *folder, hr_arena *arena, const char **out,
                                             hr_error *err);

/* A name that sorts after those of our event files there, even if the clock has gone back. */
HR_MUST_USE hr_status hr_recording_name_events(const char *folder, hr_arena *arena, const char **out,
                                               hr_error *err);

/* Readers see the old file or the new. It does not wait for the disk. */
HR_MUST_USE hr_status hr_recording_write(const char *folder, const char *name, const void *data, size_t size,
                                         hr_error *err);

/* Adds the versions, and takes any credentials out of URLs. It releases `object`; NULL stands for a lack of
 * memory. */
HR_MUST_USE hr_status hr_recording_write_json(const char *folder, const char *name, json_t *object,
                                              hr_error *err);

/* NULL unless the file is there, whole, and of this version. */
json_t *hr_recording_read_json(const char *folder, const char *name);

#endif
