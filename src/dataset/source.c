#include "dataset/source.h"

#include "core/limits.h"
#include "core/path.h"
#include "core/remote/process.h"
#include "core/url.h"
#include "dataset/arrow_paths.h"

#include <stdlib.h>
#include <string.h>

/* In the order in which they are asked to recognise a path: the least particular comes last. */
/* clang-format off */
#define EACH_SOURCE(DO) \
    DO(mnist) \
    DO(fashion_mnist) \
    DO(cifar10) \
    DO(cifar100) \
    DO(mindrecord) \
    DO(npy) \
    DO(token_file) \
    /* the end of fixed formats */ \
    DO(tfrecord) \
    DO(webdataset) \
    DO(lmdb) \
    /* the end of containers */ \
    DO(coco) \
    DO(voc) \
    DO(celeba) \
    DO(manifest) \
    /* the end of annotated pictures */ \
    DO(speech_commands) \
    DO(lj_speech) \
    DO(audio_folder) \
    /* the end of sound */ \
    DO(csv) \
    DO(jsonl) \
    DO(text_file) \
    DO(wiki_text) \
    DO(penn_treebank) \
    DO(ag_news) \
    DO(imdb) \
    DO(citation_graph) \
    /* the end of tables and text */ \
    DO(image_folder) DO(pictures) \
    DO(fake_image) \
    DO(random) \
    DO(range)
/* clang-format on */

#define DECLARE(name) extern const hr_source_kind hr_source_##name;
#define LIST(name) &hr_source_##name.descriptor,

EACH_SOURCE(DECLARE)

static const hr_descriptor *const entries[] = {EACH_SOURCE(LIST)};

const hr_registry hr_source_registry = {"source", entries, HR_COUNTOF(entries)};

hr_status hr_source_recognise(const char *path, const hr_source_kind **out, hr_error *err) {
    for (size_t i = 0; i < HR_COUNTOF(entries); i++) {
        *out = (const hr_source_kind *)entries[i];
        if (*out == &hr_source_image_folder) HR_TRY(hr_refuse_arrow(path, err)); /* it takes any folder */
        if ((*out)->recognise && (*out)->recognise(path)) return HR_OK;
    }
    hr_file *file;
    HR_TRY(hr_file_open(path, &file, err));
    bool is_empty = hr_file_size(file) == 0;
    hr_file_close(file);
    if (is_empty) return hr_fail(err, HR_ERR_CORRUPT, "%s: the file is empty", path);
    return hr_fail(err, HR_ERR_UNSUPPORTED,
                   "%s: not a pipeline file, and not data of a kind that its name or start tells; a source's "
                   "\"op\" can name the kind",
                   path);
}

hr_status hr_source_check_urls(const hr_source_kind *kind, hr_text_list paths, hr_error *err) {
    /* The others have a file for each row, or jump about in one, and would wait for a request each time. */
    static const hr_source_kind *const able[] = {
        &hr_source_mindrecord, &hr_source_tfrecord,  &hr_source_webdataset, &hr_source_csv,
        &hr_source_jsonl,      &hr_source_text_file, &hr_source_mnist,      &hr_source_fashion_mnist,
        &hr_source_cifar10,    &hr_source_cifar100};
    for (size_t i = 0; i < HR_COUNTOF(able); i++)
        if (kind == able[i]) return HR_OK;
    for (size_t i = 0; i < paths.count; i++)
        if (hr_is_url(paths.values[i]))
            return hr_fail(err, HR_ERR_UNSUPPORTED,
                           "%s: %s cannot read from a URL; convert a local copy to records, and store those",
                           paths.values[i], kind->descriptor.name);
    return HR_OK;
}

hr_status hr_source_open(const hr_source_kind *kind, const void *params, const hr_observer *observer,
                         hr_source **out, hr_error *err) {
    *out = NULL;
    HR_TRY(hr_check_limits(err));
    hr_source *source = calloc(1, kind->size);
    if (!source) return hr_fail_memory(err);
    if (observer) source->observer = *observer;
    hr_interruption outer = hr_remote_interrupt_by((hr_interruption){.observer = observer});
    hr_status status = kind->open(source, params, err);
    hr_remote_interrupt_by(outer);
    if (status == HR_OK)
        *out = source;
    else
        hr_source_close(source);
    return status;
}

void hr_source_close(hr_source *source) {
    if (!source) return;
    if (source->methods && source->methods->close) source->methods->close(source);
    hr_arena_free(&source->arena);
    free(source);
}

hr_status hr_parse_usage(const char *usage, hr_splits *out, hr_error *err) {
    bool all = usage && strcmp(usage, "all") == 0;
    out->train = all || !usage || strcmp(usage, "train") == 0;
    out->test = all || (usage && strcmp(usage, "test") == 0);
    if (out->train || out->test) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "\"usage\" must be \"train\", \"test\" or \"all\", not \"%s\"",
                   usage);
}

hr_status hr_refuse_usage(const char *path, const char *usage, hr_error *err) {
    if (!usage || strcmp(usage, "train") == 0 || strcmp(usage, "all") == 0) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "%s: the data set has no splits, so \"usage\" cannot be \"%s\"", path,
                   usage);
}
