/* COCO, VOC, CelebA, manifests, citation graphs and path patterns. A byte chooses the limits and one the
 * parser; its files follow. */
#include "choices.h"
#include "confined.h"
#include "core/path_pattern.h"

#include <ctype.h>

static const hr_span picture = {(const uint8_t *)"bytes", 5};

static hr_arg folder_arg(void) {
    return hr_text("path", fuzz_folder());
}

static void fuzz_coco(hr_span rest) {
    static const char *const tasks[] = {"auto", "stuff", "keypoint", "panoptic", "captioning"};
    hr_arg task = hr_text("task", FUZZ_PICK(&rest, tasks));
    const char *path = fuzz_write("train.json", rest);
    const hr_source_kind *kind;
    (void)!hr_source_recognise(path, &kind, NULL);
    fuzz_source("coco", HR_ARGS(hr_text("path", path), task));
}

static void fuzz_voc(hr_span rest) {
    fuzz_write("JPEGImages/a.jpg", picture);
    fuzz_write("ImageSets/Main/train.txt", fuzz_next_part(&rest));
    fuzz_write("Annotations/a.xml", rest);
    fuzz_source("voc", HR_ARGS(folder_arg()));
}

static void fuzz_celeba(hr_span rest) {
    fuzz_write("list_attr_celeba.txt", fuzz_next_part(&rest));
    fuzz_write("list_eval_partition.txt", rest);
    fuzz_source("celeba", HR_ARGS(folder_arg(), hr_text("usage", rest.size ? "train" : "all")));
}

static void fuzz_manifest(hr_span rest) {
    fuzz_source("manifest",
                HR_ARGS(hr_text("path", fuzz_write("list", rest)), hr_text("strip_prefix", "x/")));
}

static void fuzz_citation_graph(hr_span rest) {
    fuzz_write("a.content", fuzz_next_part(&rest));
    fuzz_write("a.cites", rest);
    fuzz_source("citation_graph", HR_ARGS(folder_arg(), hr_int("train_per_class", 1), hr_int("test", 1),
                                          hr_bool("normalize", true)));
}

/* Only the dots of ranges stay, so that no pattern leads out of the folder. */
static void remove_dots(char *pattern) {
    for (char *at = pattern; (at = strchr(at, '.')); at++) {
        if (at > pattern && isdigit((uint8_t)at[-1]) && at[1] == '.' && isdigit((uint8_t)at[2]))
            at++;
        else
            *at = '_';
    }
}

static void fuzz_pattern(hr_span rest) {
    fuzz_write("0/a", picture);
    fuzz_write("1/a", picture);
    hr_arena arena = {0};
    char *pattern =
        hr_arena_printf(&arena, "%s/%.*s", fuzz_folder(), (int)rest.size, (const char *)rest.data);
    if (!pattern) abort();
    remove_dots(pattern + strlen(fuzz_folder()));
    hr_buffer paths = {0};
    if (hr_path_is_pattern(pattern) && hr_path_expand(pattern, &arena, &paths, NULL) == HR_OK && !paths.size)
        abort();
    hr_buffer_free(&paths);
    hr_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const parsers[])(hr_span) = {fuzz_coco,           fuzz_voc,    fuzz_celeba, fuzz_manifest,
                                               fuzz_citation_graph, fuzz_pattern};
    hr_span rest = {data, size};
    fuzz_choose_limits(&rest);
    size_t parser = fuzz_choose(&rest, HR_COUNTOF(parsers));
    fuzz_clear_folder();
    fuzz_write("a.jpg", picture);
    parsers[parser](rest);
    return 0;
}
