#include "train/weights/names.h"

#include "core/buffer.h"
#include "core/nearest.h"

enum { MOST_STARS = 4 };

typedef struct {
    const char *rest;
    hr_span stars[MOST_STARS];
    size_t star_count;
} match;

/* The pattern ends at a NUL or "=". A star takes as little as it can. */
static bool find_match(const char *pattern, const char *name, size_t stars, match *out) {
    for (; *pattern && !strchr("*=", *pattern); pattern++, name++)
        if (*pattern != *name) return false;
    if (*pattern != '*') {
        out->rest = name;
        out->star_count = stars;
        return *name == '\0' || *name == '.';
    }
    for (size_t length = 0, most = strlen(name); stars < MOST_STARS && length <= most; length++) {
        out->stars[stars] = (hr_span){(const uint8_t *)name, length};
        if (find_match(pattern + 1, name + length, stars + 1, out)) return true;
    }
    return false;
}

bool hr_name_matches(const char *pattern, const char *name) {
    return find_match(pattern, name, 0, &(match){0});
}

bool hr_name_is_chosen(hr_text_list patterns, const char *name) {
    for (size_t i = patterns.count; i-- > 0;) {
        bool excludes = patterns.values[i][0] == '!';
        if (hr_name_matches(patterns.values[i] + excludes, name)) return !excludes;
    }
    return false;
}

hr_status hr_check_patterns(hr_text_list patterns, hr_safetensors tensors, const char *key, const char *whose,
                            hr_error *err) {
    for (size_t i = 0; i < patterns.count; i++) {
        hr_nearest nearest = {.wanted = patterns.values[i] + (patterns.values[i][0] == '!')};
        size_t k = 0;
        for (; k < tensors.tensor_count && !hr_name_matches(nearest.wanted, tensors.tensors[k].name); k++)
            hr_nearest_offer(&nearest, tensors.tensors[k].name);
        if (k < tensors.tensor_count) continue;
        hr_error_set(err, "%s: \"%s\" matches no name in %s", key, patterns.values[i], whose);
        if (nearest.best) hr_error_append(err, "; the nearest is \"%s\"", nearest.best);
        return HR_ERR_INVALID;
    }
    return HR_OK;
}

/* NULL when memory is short. */
static const char *substituted(const char *form, const match *found, hr_arena *arena) {
    hr_buffer text = {0};
    for (size_t star = 0; *form; form++) {
        hr_span part = *form == '*' && star < found->star_count ? found->stars[star++]
                                                                : (hr_span){(const uint8_t *)form, 1};
        hr_buffer_append(&text, part.data, part.size);
    }
    const char *rest = found->rest + (text.size == 0 && *found->rest == '.');
    hr_buffer_append(&text, rest, strlen(rest) + 1);
    const char *name = text.failed ? NULL : hr_arena_text(arena, (const char *)text.data);
    hr_buffer_free(&text);
    return name;
}

static const char *renamed(hr_text_list rules, const char *name, hr_arena *arena) {
    match found;
    for (size_t i = 0; name && i < rules.count; i++)
        if (find_match(rules.values[i], name, 0, &found))
            return substituted(strchr(rules.values[i], '=') + 1, &found, arena);
    return name;
}

/* A library's names become ours in up to two rounds of rules. */
typedef struct {
    const char *library;
    hr_text_list rounds[2];
} naming;

/* Names that `model` has are kept. */
static hr_status apply(const naming *scheme, hr_safetensors model, hr_safetensors *tensors, hr_arena *arena,
                       hr_error *err) {
    hr_named_tensor *copies = hr_arena_array(arena, tensors->tensor_count, sizeof *copies);
    if (!copies) return hr_fail_memory(err);
    for (size_t i = 0; i < tensors->tensor_count; i++) {
        copies[i] = tensors->tensors[i];
        if (hr_safetensors_find(&model, copies[i].name)) continue;
        for (size_t round = 0; round < HR_COUNTOF(scheme->rounds); round++)
            copies[i].name = renamed(scheme->rounds[round], copies[i].name, arena);
        if (!copies[i].name) return hr_fail_memory(err);
    }
    tensors->tensors = copies;
    return HR_OK;
}

hr_status hr_rename(hr_text_list rules, hr_safetensors *tensors, hr_arena *arena, hr_error *err) {
    for (size_t i = 0; i < rules.count; i++)
        if (!strchr(rules.values[i], '='))
            return hr_fail(err, HR_ERR_INVALID, "rename: \"%s\" is not of the form OLD=NEW", rules.values[i]);
    HR_TRY(hr_check_patterns(rules, *tensors, "rename", "the weights", err));
    return apply(&(naming){.rounds = {rules}}, (hr_safetensors){0}, tensors, arena, err);
}

/* clang-format off */
#define RULES(list) {list, HR_COUNTOF(list)}

static const char *const from_mindspore[] = {
    "*gamma=*weight", "*beta=*bias", "*moving_mean=*running_mean", "*moving_variance=*running_var",
    "*embedding_table=*weight"};

static const char *const timm_mobilenet_blocks[] = {
    "conv_stem=features.0.0", "bn1=features.0.1", "conv_head=features.18.0", "bn2=features.18.1",
    "classifier=classifier.1",
    "blocks.0.0.conv_dw=features.1.conv.0.0", "blocks.0.0.bn1=features.1.conv.0.1",
    "blocks.0.0.conv_pw=features.1.conv.1", "blocks.0.0.bn2=features.1.conv.2",
    "blocks.1.0=features.2", "blocks.1.1=features.3",
    "blocks.2.0=features.4", "blocks.2.1=features.5", "blocks.2.2=features.6",
    "blocks.3.0=features.7", "blocks.3.1=features.8", "blocks.3.2=features.9", "blocks.3.3=features.10",
    "blocks.4.0=features.11", "blocks.4.1=features.12", "blocks.4.2=features.13",
    "blocks.5.0=features.14", "blocks.5.1=features.15", "blocks.5.2=features.16",
    "blocks.6.0=features.17"};

static const char *const timm_mobilenet_parts[] = {
    "*.conv_pw=*.conv.0.0", "*.bn1=*.conv.0.1", "*.conv_dw=*.conv.1.0", "*.bn2=*.conv.1.1",
    "*.conv_pwl=*.conv.2", "*.bn3=*.conv.3"};

/* The numbers are the places of the layers in models/vit.json. */
static const char *const timm_vit_layers[] = {
    "cls_token=0.class_token", "patch_embed.proj=0.conv_proj", "pos_embed=1.weight", "blocks=2", "norm=4", "head=5"};

static const char *const timm_vit_parts[] = {
    "*.attn.qkv.*=*.self_attn.in_proj_*", "*.attn.proj=*.self_attn.out_proj", "*.mlp.fc*=*.linear*"};

static const char *const torchvision_vit_layers[] = {
    "class_token=0.class_token", "conv_proj=0.conv_proj", "encoder.pos_embedding=1.weight",
    "encoder.layers.encoder_layer_*=2.*", "encoder.ln=4", "heads.head=5"};

static const char *const torchvision_vit_parts[] = {
    "*.ln_*=*.norm*", "*.self_attention=*.self_attn", "*.mlp.0=*.linear1", "*.mlp.3=*.linear2",
    "*.mlp.linear_*=*.linear*"};
/* clang-format on */

static const naming namings[] = {
    {"MindSpore", {RULES(from_mindspore)}},
    {"timm", {RULES(timm_mobilenet_blocks), RULES(timm_mobilenet_parts)}},
    {"timm", {RULES(timm_vit_layers), RULES(timm_vit_parts)}},
    {"torchvision", {RULES(torchvision_vit_layers), RULES(torchvision_vit_parts)}},
};

static size_t count_found(hr_safetensors model, const hr_safetensors *tensors) {
    size_t count = 0;
    for (size_t i = 0; i < model.tensor_count; i++)
        count += hr_safetensors_find(tensors, model.tensors[i].name) != NULL;
    return count;
}

hr_status hr_adopt_names(hr_safetensors model, hr_safetensors *tensors, hr_arena *arena, const char **library,
                         hr_error *err) {
    const hr_safetensors given = *tensors;
    size_t most = count_found(model, tensors);
    *library = NULL;
    for (size_t i = 0; i < HR_COUNTOF(namings) && most < model.tensor_count; i++) {
        hr_safetensors tried = given;
        HR_TRY(apply(&namings[i], model, &tried, arena, err));
        size_t found = count_found(model, &tried);
        if (found <= most) continue;
        most = found;
        *tensors = tried;
        *library = namings[i].library;
    }
    return HR_OK;
}

/* Whether the layer of the tensor `name` has a vector called `role`. */
static bool has_vector(const hr_safetensors *tensors, const char *name, const char *role) {
    const char *dot = strrchr(name, '.');
    size_t length = dot ? (size_t)(dot + 1 - name) : 0;
    for (size_t i = 0; i < tensors->tensor_count; i++) {
        const hr_named_tensor *other = &tensors->tensors[i];
        if (strncmp(other->name, name, length) == 0 && strcmp(other->name + length, role) == 0)
            return other->tensor.shape.rank == 1;
    }
    return false;
}

/* A normalisation is known by two vectors, `scale` and `shift`. Other layers' tensors take only `others`. */
static hr_status rename_norms(const char *scale, const char *shift, hr_text_list rules, hr_text_list others,
                              hr_safetensors *tensors, hr_arena *arena, hr_error *err) {
    hr_named_tensor *copies = hr_arena_array(arena, tensors->tensor_count, sizeof *copies);
    if (!copies) return hr_fail_memory(err);
    for (size_t i = 0; i < tensors->tensor_count; i++) {
        const char *name = tensors->tensors[i].name, *dot = strrchr(name, '.'), *role = dot ? dot + 1 : name;
        bool is_norm = has_vector(tensors, name, scale) && has_vector(tensors, name, shift);
        const char *new_role = renamed(is_norm ? rules : others, role, arena);
        copies[i].tensor = tensors->tensors[i].tensor;
        copies[i].name =
            new_role ? hr_arena_printf(arena, "%.*s%s", (int)(role - name), name, new_role) : NULL;
        if (!copies[i].name) return hr_fail_memory(err);
    }
    tensors->tensors = copies;
    return HR_OK;
}

hr_status hr_names_to_mindspore(hr_safetensors *tensors, hr_arena *arena, hr_error *err) {
    static const char *const rules[] = {"weight=gamma", "bias=beta", "running_mean=moving_mean",
                                        "running_var=moving_variance"};
    return rename_norms("weight", "bias", (hr_text_list)RULES(rules), (hr_text_list){0}, tensors, arena, err);
}

hr_status hr_names_from_mindspore(hr_safetensors *tensors, hr_arena *arena, hr_error *err) {
    static const char *const others[] = {"embedding_table=weight"};
    return rename_norms("gamma", "beta", (hr_text_list)RULES(from_mindspore), (hr_text_list)RULES(others),
                        tensors, arena, err);
}
