#include "descriptors.h"

#include "print.h"

#include <stdio.h>

hr_status load_descriptors(const char *name, json_t **out, hr_error *err) {
    *out = NULL;
    char *text;
    hr_status status = hr_describe(name, &text, err);
    if (status != HR_OK) return status;
    *out = json_loads(text, 0, NULL);
    hr_free(text);
    return *out ? HR_OK : fail(err, HR_ERR_MEMORY, "out of memory");
}

static void print_json(const json_t *value) {
    if (json_is_real(value)) {
        print_double(json_real_value(value));
    } else if (json_is_array(value)) {
        putchar('[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (i) fputs(", ", stdout);
            print_json(json_array_get(value, i));
        }
        putchar(']');
    } else {
        json_dumpf(value, stdout, JSON_ENCODE_ANY);
    }
}

void print_default(const json_t *param) {
    const json_t *fallback = json_object_get(param, "default");
    if (fallback && !json_is_null(fallback))
        print_json(fallback);
    else
        fputs(fallback ? "optional" : "required", stdout);
}

void print_entry_as_markdown(const json_t *entry) {
    size_t index;
    const json_t *param;
    printf("\n### `%s`\n\n%s\n", text_of(entry, "name"), text_of(entry, "doc"));
    json_array_foreach(json_object_get(entry, "params"), index, param) {
        if (index == 0) puts("\n| Parameter | Takes | Default | Meaning |\n|---|---|---|---|");
        printf("| `%s` | %s | ", text_of(param, "name"), text_of(param, "takes"));
        print_default(param);
        printf(" | %s |\n", text_of(param, "doc"));
    }
}
