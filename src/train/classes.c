#include "train/classes.h"

#include <string.h>

static void describe_label(const hr_classes *classes, size_t label, hr_error *err) {
    if (label < classes->count)
        hr_error_append(err, "\"%s\" in %s", classes->names[label], classes->origin);
    else
        hr_error_append(err, "absent from %s", classes->origin);
}

hr_status hr_classes_compare(const hr_classes *known, const hr_classes *given, const hr_observer *observer,
                             hr_error *err) {
    if ((known->count == 0) != (given->count == 0)) {
        const hr_classes *named = known->count ? known : given, *nameless = known->count ? given : known;
        hr_notice(observer, "%s has no class names, so its labels are taken to mean what those of %s do",
                  nameless->origin, named->origin);
        return HR_OK;
    }
    size_t label = 0, common = HR_MIN(known->count, given->count);
    while (label < common && strcmp(known->names[label], given->names[label]) == 0) label++;
    if (label == known->count && label == given->count) return HR_OK;
    hr_error_set(err, "the classes differ: label %zu is ", label);
    describe_label(known, label, err);
    hr_error_append(err, " but ");
    describe_label(given, label, err);
    return HR_ERR_TYPE;
}
