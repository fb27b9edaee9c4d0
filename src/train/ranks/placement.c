#include "train/ranks/placement.h"

#include "core/tensor.h"

#include <string.h>

static const char states_prefix[] = "optimizer/", best_prefix[] = "best/";

static const hr_placed_weight *listed(const hr_weight_placement *placement, size_t index) {
    bool exists = placement && index < placement->weights.size / sizeof(hr_placed_weight);
    return exists ? (const hr_placed_weight *)placement->weights.data + index : NULL;
}

static const hr_placed_weight *find(const hr_weight_placement *placement, const char *name, size_t length) {
    const hr_placed_weight *weight;
    for (size_t i = 0; (weight = listed(placement, i)); i++)
        if (strncmp(weight->name, name, length) == 0 && weight->name[length] == '\0') break;
    return weight;
}

const hr_placed_weight *hr_placement_find(const hr_weight_placement *placement, const char *name) {
    return find(placement, name, strlen(name));
}

bool hr_placement_is_empty(const hr_weight_placement *placement) {
    return !listed(placement, 0);
}

bool hr_placement_add(hr_weight_placement *placement, hr_placed_weight weight) {
    if (hr_placement_find(placement, weight.name)) return true;
    weight.name = hr_arena_text(&placement->names, weight.name);
    if (weight.name) hr_buffer_append(&placement->weights, &weight, sizeof weight);
    return weight.name && !placement->weights.failed;
}

void hr_placement_free(hr_weight_placement *placement) {
    hr_buffer_free(&placement->weights);
    hr_arena_free(&placement->names);
}

int hr_placement_idlest_rank(const hr_weight_placement *placement) {
    int idlest = 0;
    size_t least = SIZE_MAX;
    for (int rank = 0; rank < hr_group_size() && least > 0; rank++) {
        size_t load = 0;
        const hr_placed_weight *weight;
        for (size_t i = 0; (weight = listed(placement, i)); i++)
            load += weight->owner == rank ? hr_shape_count(&weight->shape) : 0;
        if (load < least) idlest = rank;
        least = HR_MIN(least, load);
    }
    return idlest;
}

hr_shape hr_piece_shape(const hr_shape *whole) {
    hr_shape piece = *whole;
    piece.dims[0] = HR_CEIL_DIV(whole->dims[0], hr_group_size());
    return piece;
}

hr_piece_span hr_piece_span_of(const hr_shape *whole, int rank) {
    hr_shape piece = hr_piece_shape(whole);
    size_t all = hr_shape_count(whole), each = hr_shape_count(&piece), first = HR_MIN(each * rank, all);
    return (hr_piece_span){first, HR_MIN(each, all - first)};
}

/* The sharded weight that a checkpoint's tensor is, or is a copy or a state of; or NULL. */
static const hr_placed_weight *sharded_source(const hr_weight_placement *placement, const char *name) {
    if (strncmp(name, best_prefix, strlen(best_prefix)) == 0) name += strlen(best_prefix);
    const char *end = name + strlen(name);
    if (strncmp(name, states_prefix, strlen(states_prefix)) == 0) {
        name += strlen(states_prefix);
        end = strrchr(name, '.');
    }
    const hr_placed_weight *weight = end ? find(placement, name, (size_t)(end - name)) : NULL;
    return weight && weight->owner == HR_EVERY_RANK ? weight : NULL;
}

static hr_status join_pieces(const hr_shape *shape, hr_tensor *tensor, hr_arena *arena, hr_error *err) {
    int own = hr_group_rank();
    size_t own_size = hr_piece_span_of(shape, own).count * sizeof(float);
    void *piece = tensor->data;
    if (own == 0) {
        HR_TRY(hr_tensor_alloc(tensor, HR_F32, shape, arena, err));
        memcpy(tensor->data, piece, own_size);
    }
    for (int rank = 1; rank < hr_group_size(); rank++) {
        hr_piece_span span = hr_piece_span_of(shape, rank);
        HR_TRY(hr_group_pass(own == 0 ? (float *)tensor->data + span.first : piece,
                             span.count * sizeof(float), rank, 0, err));
    }
    return HR_OK;
}

/* Sends rank 0 one state, which it appends to `list`. */
static hr_status fetch_state(const hr_placed_weight *weight, const char *name, const hr_safetensors *own,
                             hr_buffer *list, hr_arena *arena, hr_error *err) {
    if (!name) return hr_fail_memory(err);
    hr_named_tensor state = {name, {HR_F32, weight->shape, NULL}};
    if (hr_group_rank() == weight->owner) {
        const hr_tensor *held = hr_safetensors_find(own, name);
        if (!held) return hr_fail(err, HR_ERR_INVALID, "there is no state \"%s\" to save", name);
        state.tensor = *held;
    } else if (hr_group_rank() == 0) {
        HR_TRY(hr_tensor_alloc(&state.tensor, HR_F32, &weight->shape, arena, err));
        hr_buffer_append(list, &state, sizeof state);
    }
    return hr_group_pass(state.tensor.data, hr_tensor_bytes(&state.tensor), weight->owner, 0, err);
}

static hr_status gather_into(const hr_weight_placement *placement, const char *roles,
                             const hr_safetensors *own, hr_buffer *list, hr_arena *arena, hr_error *err) {
    const hr_placed_weight *weight;
    for (size_t i = 0; i < own->tensor_count; i++) {
        hr_named_tensor entry = own->tensors[i];
        weight = sharded_source(placement, entry.name);
        if (weight) HR_TRY(join_pieces(&weight->shape, &entry.tensor, arena, err));
        hr_buffer_append(list, &entry, sizeof entry);
    }
    for (size_t i = 0; (weight = listed(placement, i)); i++) {
        for (const char *role = roles; weight->owner > 0 && *role;) {
            int length = (int)strcspn(++role, " ");
            const char *name = hr_arena_printf(arena, "%s%s.%.*s", states_prefix, weight->name, length, role);
            HR_TRY(fetch_state(weight, name, own, list, arena, err));
            role += length;
        }
    }
    return list->failed ? hr_fail_memory(err) : HR_OK;
}

hr_status hr_placement_gather(const hr_weight_placement *placement, const char *roles,
                              hr_safetensors *tensors, hr_arena *arena, hr_error *err) {
    if (hr_placement_is_empty(placement)) return HR_OK;
    hr_buffer list = {0};
    hr_status status = gather_into(placement, roles, tensors, &list, arena, err);
    if (status == HR_OK) {
        tensors->tensors = hr_arena_copy(arena, list.data, list.size);
        tensors->tensor_count = list.size / sizeof(hr_named_tensor);
        if (!tensors->tensors) status = hr_fail_memory(err);
    }
    hr_buffer_free(&list);
    return status;
}

static hr_status cut_piece(const hr_shape *shape, hr_named_tensor *saved, hr_arena *arena, hr_error *err) {
    hr_tensor whole = saved->tensor, *piece = &saved->tensor;
    hr_shape piece_shape = hr_piece_shape(shape);
    bool fits = whole.dtype == HR_F32 && hr_shape_equal(&whole.shape, shape);
    /* What does not fit is refused later, unless the run renews it; but it must not pass for a piece. */
    if (!fits && !hr_shape_equal(&whole.shape, &piece_shape)) return HR_OK;
    if (!fits)
        return hr_fail(err, HR_ERR_TYPE, "\"%s\" is %s in the checkpoint, but this input needs %s",
                       saved->name, hr_shape_format(&whole.shape).text, hr_shape_format(shape).text);
    hr_piece_span span = hr_piece_span_of(shape, hr_group_rank());
    HR_TRY(hr_tensor_alloc(piece, HR_F32, &piece_shape, arena, err));
    memset(piece->data, 0, hr_tensor_bytes(piece));
    memcpy(piece->data, (const uint8_t *)whole.data + span.first * sizeof(float), span.count * sizeof(float));
    return HR_OK;
}

static hr_status cut_all(const hr_weight_placement *placement, hr_safetensors *saved, hr_arena *arena,
                         hr_error *err) {
    hr_named_tensor *tensors = hr_arena_copy(arena, saved->tensors, saved->tensor_count * sizeof *tensors);
    if (!tensors) return hr_fail_memory(err);
    saved->tensors = tensors;
    for (size_t i = 0; i < saved->tensor_count; i++) {
        const hr_placed_weight *weight = sharded_source(placement, tensors[i].name);
        if (weight) HR_TRY(cut_piece(&weight->shape, &tensors[i], arena, err));
    }
    return HR_OK;
}

hr_status hr_placement_cut(const hr_weight_placement *placement, hr_checkpoint *checkpoint, hr_arena *arena,
                           hr_error *err) {
    if (hr_placement_is_empty(placement)) return HR_OK;
    hr_status status = cut_all(placement, &checkpoint->contents, arena, err);
    if (status == HR_OK) status = cut_all(placement, &checkpoint->weights, arena, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", checkpoint->path);
    return status;
}
