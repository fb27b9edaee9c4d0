/* A tensor's elements, as kernels read and write them. The type is chosen at run time, which is the same
 * branch for all threads and keeps each kernel to one copy. */
#ifndef HR_OPS_CUDA_VIEW_CUH
#define HR_OPS_CUDA_VIEW_CUH

#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" {
#include "core/tensor.h"
}

namespace hr_cuda {

inline size_t size_of(hr_dtype dtype) {
    static const uint8_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
    return sizes[dtype];
}

inline size_t span_of(const hr_tensor *tensor, int64_t first, int64_t end) {
    size_t count = 1;
    for (int64_t axis = first; axis < end; axis++) count *= tensor->shape.dims[axis];
    return count;
}

inline size_t count_of(const hr_tensor *tensor) {
    return span_of(tensor, 0, tensor->shape.rank);
}
inline size_t bytes_of(const hr_tensor *tensor) {
    return count_of(tensor) * size_of(tensor->dtype);
}

/* `back` counts from 1 at the last axis. */
inline size_t axis_from_end(const hr_tensor *tensor, int back) {
    return tensor->shape.dims[tensor->shape.rank - back];
}

struct around {
    size_t outer, length, inner;
};

inline around around_axis(const hr_tensor *tensor, int64_t axis) {
    if (axis < 0) axis += tensor->shape.rank;
    return {span_of(tensor, 0, axis), span_of(tensor, axis, axis + 1),
            span_of(tensor, axis + 1, tensor->shape.rank)};
}

enum { PACK = 8 }; /* of 16-bit floats, in the widest load */

struct view {
    void *data; /* NULL for an absent input */
    hr_dtype dtype;

    view(void *start = nullptr, hr_dtype type = HR_F32) : data(start), dtype(type) {
    }
    view(const hr_tensor *tensor)
        : data(tensor ? tensor->data : nullptr), dtype(tensor ? tensor->dtype : HR_F32) {
    }

    view from(int64_t first) const {
        return view((char *)data + first * (int64_t)size_of(dtype), dtype);
    }

    template <typename T> __device__ T &as(size_t at) const {
        return ((T *)data)[at];
    }

    /* These two take the floats that operators compute in, and bool. */
    __device__ float operator[](size_t at) const {
        if (dtype == HR_F32) return as<float>(at);
        if (dtype == HR_BF16) return __bfloat162float(as<__nv_bfloat16>(at));
        return dtype == HR_F16 ? __half2float(as<__half>(at)) : as<uint8_t>(at);
    }

    __device__ void set(size_t at, float value) const {
        if (dtype == HR_F32)
            as<float>(at) = value;
        else if (dtype == HR_BF16)
            as<__nv_bfloat16>(at) = __float2bfloat16_rn(value);
        else if (dtype == HR_F16)
            as<__half>(at) = __float2half_rn(value);
        else
            as<uint8_t>(at) = value != 0;
    }

    __device__ bool holds_floats() const {
        return dtype >= HR_F16;
    }

    __device__ int64_t integer(size_t at) const {
        switch (dtype) {
        case HR_I8: return as<int8_t>(at);
        case HR_I16: return as<int16_t>(at);
        case HR_U16: return as<uint16_t>(at);
        case HR_I32: return as<int32_t>(at);
        case HR_U32: return as<uint32_t>(at);
        case HR_I64:
        case HR_U64: return as<int64_t>(at);
        default: return as<uint8_t>(at);
        }
    }

    __device__ void set_integer(size_t at, int64_t value) const {
        if (dtype >= HR_I64)
            as<int64_t>(at) = value;
        else if (dtype >= HR_I32)
            as<uint32_t>(at) = (uint32_t)value;
        else if (dtype >= HR_I16)
            as<uint16_t>(at) = (uint16_t)value;
        else
            as<uint8_t>(at) = dtype == HR_BOOL ? value != 0 : (uint8_t)value;
    }

    /* These two take any type, and convert as `cast` does. */
    __device__ double number(size_t at) const {
        if (dtype == HR_F64) return as<double>(at);
        if (dtype == HR_U64) return (double)as<uint64_t>(at);
        return holds_floats() ? (double)(*this)[at] : (double)integer(at);
    }

    __device__ void set_number(size_t at, double value) const {
        if (dtype == HR_F64)
            as<double>(at) = value;
        else if (holds_floats())
            set(at, (float)value);
        else if (dtype == HR_BOOL)
            set_integer(at, value != 0);
        else if (isnan(value))
            set_integer(at, 0);
        else if (dtype == HR_U64 && value >= 0x1p63)
            as<uint64_t>(at) = value >= 0x1p64 ? UINT64_MAX : (uint64_t)value;
        else
            set_integer(at, value >= 0x1p63 ? INT64_MAX : (int64_t)fmax(value, -0x1p63));
    }

    __device__ void copy(size_t at, const view &source, size_t source_at) const {
        if (dtype == HR_F16 || dtype == HR_BF16)
            as<uint16_t>(at) = source.as<uint16_t>(source_at);
        else if (dtype == HR_F32)
            as<uint32_t>(at) = source.as<uint32_t>(source_at);
        else if (dtype == HR_F64)
            as<uint64_t>(at) = source.as<uint64_t>(source_at);
        else
            set_integer(at, source.integer(source_at));
    }
};

/* Neighbouring elements that one thread works on. */
template <int WIDTH> struct lanes { float at[WIDTH]; };

#define HR_EACH_LANE(lane) _Pragma("unroll") for (int lane = 0; lane < WIDTH; lane++)
#define HR_EACH_OF_PACK(lane) _Pragma("unroll") for (int lane = 0; lane < PACK; lane++)

/* With a WIDTH of PACK, the view holds bfloat16, and `first` is a multiple of PACK. */
template <int WIDTH> __device__ __forceinline__ lanes<WIDTH> load(const view &from, size_t first) {
    if constexpr (WIDTH == 1) {
        return {{from[first]}};
    } else {
        uint4 bits = from.as<uint4>(first / PACK);
        const unsigned pairs[] = {bits.x, bits.y, bits.z, bits.w};
        lanes<WIDTH> values;
        HR_EACH_LANE(i)
        values.at[i] = __uint_as_float(i % 2 ? pairs[i / 2] & 0xFFFF0000u : pairs[i / 2] << 16);
        return values;
    }
}

template <int WIDTH>
__device__ __forceinline__ void store(const view &to, size_t first, const lanes<WIDTH> &values) {
    if constexpr (WIDTH == 1) {
        to.set(first, values.at[0]);
    } else {
        unsigned pairs[4] = {};
        HR_EACH_LANE(i)
        pairs[i / 2] |= (unsigned)__bfloat16_as_ushort(__float2bfloat16_rn(values.at[i])) << i % 2 * 16;
        to.as<uint4>(first / PACK) = make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
    }
}

/* Where the elements of a row-major shape lie in another tensor. */
struct walk {
    int rank = 0;
    size_t lengths[HR_MAX_RANK] = {1};
    int64_t strides[HR_MAX_RANK] = {0};

    /* Adds an axis after the others, merged with the last if they run on. */
    walk &then(size_t length, int64_t stride) {
        if (length == 1) return *this;
        bool runs_on = rank > 0 && strides[rank - 1] == (int64_t)length * stride;
        lengths[rank - runs_on] = runs_on ? lengths[rank - 1] * length : length;
        strides[rank - runs_on] = stride;
        rank += !runs_on;
        return *this;
    }

    __host__ __device__ int64_t offset(size_t index) const {
        int64_t total = 0;
        for (int axis = rank - 1; axis > 0; axis--) {
            total += (int64_t)(index % lengths[axis]) * strides[axis];
            index /= lengths[axis];
        }
        return total + (int64_t)index * strides[0];
    }
};

/* Of `from`, broadcast to `to`, without the last `skipped` axes of either. */
inline walk broadcast_walk(const hr_tensor *from, const hr_tensor *to, int skipped = 0) {
    walk path;
    for (int back = to->shape.rank; back > skipped; back--) {
        bool repeats = back > from->shape.rank || axis_from_end(from, back) == 1;
        path.then(axis_from_end(to, back),
                  repeats ? 0 : span_of(from, from->shape.rank - back + 1, from->shape.rank));
    }
    return path;
}

} // namespace hr_cuda

#endif
