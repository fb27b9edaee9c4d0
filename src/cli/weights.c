#include "weights.h"

#include "model.h"
#include "terminal.h"

#include <string.h>
#include <strings.h>

bool names_weights(const char *path) {
    static const char *const extensions[] = {".safetensors", ".json", ".ckpt", ".npz"};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNTOF(extensions); i++)
        if (strcasecmp(extension, extensions[i]) == 0) return true;
    return false;
}

bool has_weights_flags(const arguments *args) {
    return flag_value(args, "rename") || flag_value(args, "keep-names") || flag_value(args, "shard-size");
}

hr_status convert_weights(const arguments *args, hr_error *err) {
    if (flag_value(args, "recipe") || flag_value(args, "data") || flag_value(args, "shape") ||
        flag_value(args, "fixed-shape"))
        return fail(err, HR_ERR_INVALID, "%s holds only weights, so it needs no recipe, data or shape",
                    args->operands[1]);
    option_list options = options_with(args, HR_ARGS(hr_bool("force", flag_value(args, "force"))));
    hr_status status =
        hr_weights_convert(args->operands[0], args->operands[1], options.list, &terminal_observer, err);
    if (status == HR_ERR_EXISTS) suggest_force(err);
    return status;
}
