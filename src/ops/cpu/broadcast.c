#include "ops/cpu/broadcast.h"

#include "ops/cpu/convert.h"

hr_broadcast_map hr_broadcast_map_of(const hr_shape *from, const hr_shape *to) {
    hr_broadcast_map map = {0};
    size_t stride = 1;
    for (int back = 1; back <= to->rank; back++) {
        size_t length = (size_t)to->dims[to->rank - back];
        if (length == 1) continue;
        bool is_repeated = back > from->rank || from->dims[from->rank - back] == 1;
        if (map.rank > 0 && is_repeated == (map.strides[map.rank - 1] == 0)) {
            map.lengths[map.rank - 1] *= length;
        } else {
            map.lengths[map.rank] = length;
            map.strides[map.rank++] = is_repeated ? 0 : stride;
        }
        if (!is_repeated) stride *= length;
    }
    return map.rank > 0 ? map : (hr_broadcast_map){1, {1}, {1}};
}

const void *hr_broadcast_read(const hr_broadcast_map *map, const hr_tensor *tensor, size_t first,
                              size_t count, hr_dtype dtype, void *room) {
    size_t size = hr_dtype_size(dtype), stored_size = hr_dtype_size(tensor->dtype);
    size_t index[HR_MAX_RANK] = {first}, offset = first * map->strides[0];
    for (int axis = 0; axis + 1 < map->rank; axis++) {
        index[axis + 1] = index[axis] / map->lengths[axis];
        index[axis] %= map->lengths[axis];
        offset += index[axis + 1] * (map->strides[axis + 1] - map->lengths[axis] * map->strides[axis]);
    }
    for (size_t done = 0; done < count;) {
        size_t run = HR_MIN(map->lengths[0] - index[0], count - done);
        const uint8_t *from = (const uint8_t *)tensor->data + offset * stored_size;
        if (run == count && map->strides[0] && tensor->dtype == dtype) return from;
        uint8_t *to = (uint8_t *)room + done * size;
        hr_convert_numbers(to, dtype, from, tensor->dtype, map->strides[0] ? run : 1);
        if (!map->strides[0]) hr_repeat_first(to, size, run);
        done += run;
        index[0] += run;
        offset += run * map->strides[0];
        for (int axis = 0; axis + 1 < map->rank && index[axis] == map->lengths[axis]; axis++) {
            index[axis] = 0;
            index[axis + 1]++;
            offset += map->strides[axis + 1] - map->lengths[axis] * map->strides[axis];
        }
    }
    return room;
}
