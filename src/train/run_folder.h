/* The folder that a run saves in. Every rank makes these calls, and only rank 0 writes. */
#ifndef HR_TRAIN_RUN_FOLDER_H
#define HR_TRAIN_RUN_FOLDER_H

#include "train/checkpoint.h"

typedef struct hr_run_folder hr_run_folder;

/* Creates the folder, and makes sure that it can be written and that no other run is using it, which would be
 * HR_ERR_EXISTS. `observer` is borrowed. */
HR_MUST_USE hr_status hr_run_folder_open(const char *path, const json_t *recipe, const hr_classes *classes,
                                         const hr_observer *observer, hr_run_folder **out, hr_error *err);
void hr_run_folder_close(hr_run_folder *folder); /* NULL is allowed */

/* Takes the text of hr_describe_inputs(), for each file to hold. */
void hr_run_folder_take_inputs(hr_run_folder *folder, char *inputs);

/* Makes the checkpoint that is there this run's own, and gives its path; NULL if there is none. */
const char *hr_run_folder_take_over(hr_run_folder *folder);

typedef enum { HR_LATEST_FILE, HR_BEST_FILE } hr_run_file;

enum { HR_MOST_ADDED_METADATA = 2 };

/* Replaces this run's file atomically. Those of an earlier run are kept, under numbered names. */
HR_MUST_USE hr_status hr_run_folder_save(hr_run_folder *folder, hr_run_file which, hr_safetensors contents,
                                         uint64_t epoch, hr_error *err);

#endif
