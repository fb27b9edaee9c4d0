/* The C face of the plug-in that wraps SentencePiece, whose own API is C++. Nothing here throws. */
#ifndef HR_TRANSFORMS_TEXT_SENTENCE_PIECE_PLUGIN_H
#define HR_TRANSFORMS_TEXT_SENTENCE_PIECE_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hr_spm_model hr_spm_model;

typedef struct {
    char text[256];
} hr_spm_message;

typedef struct {
    const char
        *text; /* NULL unless texts were asked for; lasts only as long as the call that hands it over */
    size_t size;
    int id;
} hr_spm_piece;

/* Returns false if memory is short. */
typedef bool hr_spm_receiver(void *context, const hr_spm_piece *pieces, size_t count);

/* From the bytes of a model file. NULL on failure. */
hr_spm_model *hr_spm_open(const void *bytes, size_t size, hr_spm_message *failure);
void hr_spm_close(void *model);

/* Negative if the model has no such token. */
int hr_spm_bos_id(const hr_spm_model *model);
int hr_spm_eos_id(const hr_spm_model *model);

/* Calls `receive` once, with either ids or texts. Safe from any thread. */
bool hr_spm_encode(const hr_spm_model *model, const void *text, size_t size, bool wants_ids,
                   hr_spm_receiver *receive, void *context, hr_spm_message *failure);

#ifdef __cplusplus
}
#endif
#endif
