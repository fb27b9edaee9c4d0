/* What one GPU thread does to decode a segment of a JPEG into planes: Huffman decoding and the IDCT, block by
 * block. The samples are those of the CPU. */
#ifndef HR_TRANSFORMS_GPU_SEGMENT_H
#define HR_TRANSFORMS_GPU_SEGMENT_H

#include "transforms/gpu/work.h"
#include "transforms/kernels/jpeg_block.h"

/* An entry is 0 where the code is longer than the lookup, or not valid. */
HR_PORTABLE void hr_gpu_fill_lookup(const hr_gpu_jpeg *jpeg, uint8_t *scratch, int item) {
    if (item >= jpeg->code_count * HR_GPU_LOOKUP_SIZE) return;
    uint64_t window = (uint64_t)(item % HR_GPU_LOOKUP_SIZE) << (64 - HR_GPU_LOOKUP_BITS);
    hr_huffman_symbol symbol = hr_huffman_search(&jpeg->codes[item / HR_GPU_LOOKUP_SIZE], window);
    int entry = symbol.code_bits | symbol.value_bits << 4 | symbol.advance << 8 | symbol.ends_block << 15;
    ((uint16_t *)scratch)[item] =
        symbol.is_valid && symbol.code_bits <= HR_GPU_LOOKUP_BITS ? (uint16_t)entry : 0;
}

/* Failure is sticky, and leaves no loop early, so that the threads of a warp meet again after each block. */
typedef struct {
    const uint8_t *bytes;
    uint32_t next, end;
    uint64_t window; /* the unread bits, at the top */
    int count;       /* of those */
    int invented;    /* zeros that were read past the end */
    bool failed;
} hr_gpu_reader;

/* Of a restart marker, as of a stuffed byte, only the FF is kept. */
HR_PORTABLE void hr_gpu_top_up(hr_gpu_reader *reader) {
    while (reader->count < HR_LONGEST_CODE + HR_LONGEST_VALUE) {
        uint32_t byte = 0;
        if (reader->next < reader->end) {
            byte = reader->bytes[reader->next];
            reader->next += byte == 0xFF ? 2 : 1;
        } else {
            reader->invented += 8;
        }
        reader->window |= (uint64_t)byte << (56 - reader->count);
        reader->count += 8;
    }
}

HR_PORTABLE void hr_gpu_consume(hr_gpu_reader *reader, int bits) {
    reader->window <<= bits;
    reader->count -= bits;
}

HR_PORTABLE void hr_gpu_pass_restart(hr_gpu_reader *reader) {
    hr_gpu_top_up(reader);
    hr_gpu_consume(reader, reader->count % 8 + 8);
}

typedef struct {
    const uint16_t *lookup;
    const hr_huffman_code *code;
} hr_gpu_table;

HR_PORTABLE hr_gpu_table hr_gpu_table_of(const hr_gpu_jpeg *jpeg, const uint8_t *scratch, int code) {
    return (hr_gpu_table){(const uint16_t *)scratch + code * HR_GPU_LOOKUP_SIZE, &jpeg->codes[code]};
}

HR_PORTABLE hr_huffman_symbol hr_gpu_read_symbol(hr_gpu_reader *reader, hr_gpu_table table, int *value) {
    hr_gpu_top_up(reader);
    int entry = table.lookup[reader->window >> (64 - HR_GPU_LOOKUP_BITS)];
    hr_huffman_symbol symbol = {entry & 15, entry >> 4 & 15, entry >> 8 & 31, entry >> 15 != 0, true};
    if (entry == 0) symbol = hr_huffman_search(table.code, reader->window);
    reader->failed |= !symbol.is_valid;
    *value = hr_huffman_value_in(reader->window, symbol.code_bits, symbol.value_bits);
    hr_gpu_consume(reader, symbol.code_bits + symbol.value_bits);
    return symbol;
}

/* One thread's 64 coefficients, which lie between those of its neighbours. */
typedef struct {
    int16_t *values;
    size_t step;
} hr_gpu_coefficients;

HR_PORTABLE void hr_gpu_read_block(hr_gpu_reader *reader, hr_gpu_table dc_table, hr_gpu_table ac_table,
                                   int16_t *dc, hr_gpu_coefficients block) {
    HR_UNROLL_ON_GPU
    for (int i = 1; i < 64; i++) block.values[i * block.step] = 0;
    int value;
    hr_gpu_read_symbol(reader, dc_table, &value);
    block.values[0] = *dc = (int16_t)(*dc + value);
    for (int position = 0; position < 63;) {
        hr_huffman_symbol symbol = hr_gpu_read_symbol(reader, ac_table, &value);
        position = symbol.ends_block ? 63 : position + symbol.advance; /* an end has the value 0 */
        reader->failed |= position > 63;
        block.values[(position & 63) * block.step] = (int16_t)value;
    }
}

/* `out` and `stride` are multiples of 8, so that a row is one store. */
HR_PORTABLE void hr_gpu_store_block(uint8_t *out, size_t stride, hr_gpu_coefficients block,
                                    const int16_t *quantiser) {
    uint8_t samples[64];
    hr_idct_block(samples, 8, block.values, block.step, quantiser);
    HR_UNROLL_ON_GPU
    for (int y = 0; y < 8; y++) {
        uint64_t row = 0;
        HR_UNROLL_ON_GPU
        for (int x = 0; x < 8; x++) row |= (uint64_t)samples[8 * y + x] << 8 * x;
        *(uint64_t *)(out + y * stride) = row;
    }
}

/* `x` and `y` count MCUs from the region's corner. One that lies beside the region is only read. */
HR_PORTABLE void hr_gpu_decode_mcu(const hr_gpu_jpeg *jpeg, uint8_t *scratch, hr_gpu_reader *reader,
                                   int16_t dc[3], int x, int y, hr_gpu_coefficients block) {
    bool is_wanted = x >= 0 && x < jpeg->region.width;
    for (int i = 0; i < jpeg->component_count; i++) {
        const hr_gpu_component *component = &jpeg->components[i];
        hr_gpu_table dc_table = hr_gpu_table_of(jpeg, scratch, component->dc_code);
        hr_gpu_table ac_table = hr_gpu_table_of(jpeg, scratch, component->ac_code);
        int blocks_x = component->blocks_x, blocks_y = component->blocks_y;
        size_t stride = (size_t)component->stride;
        for (int down = y * blocks_y; down < (y + 1) * blocks_y; down++) {
            for (int across = x * blocks_x; across < (x + 1) * blocks_x; across++) {
                hr_gpu_read_block(reader, dc_table, ac_table, &dc[i], block);
                if (is_wanted)
                    hr_gpu_store_block(scratch + component->plane + 8 * (down * stride + across), stride,
                                       block, component->quantiser);
            }
        }
    }
}

/* Whether the reader stands at the segment's end; or, where a marker follows, before it. */
HR_PORTABLE bool hr_gpu_reader_arrived(const hr_gpu_reader *reader, uint32_t end_position,
                                       bool marker_follows) {
    int64_t unread_bytes = reader->next < reader->end ? reader->end - reader->next : 0;
    int64_t spare = 8 * unread_bytes + reader->count - reader->invented - (8 - (int)(end_position % 8));
    return !reader->failed && (marker_follows ? spare >= 0 : spare == 0);
}

/* Returns false if the bytes are not what the points were made from. */
HR_PORTABLE bool hr_gpu_decode_segment(const hr_gpu_jpeg *jpeg, uint8_t *scratch, int segment,
                                       hr_gpu_coefficients block) {
    int y = segment / jpeg->segments_a_row;
    if (y >= jpeg->region.height) return true;
    const hr_gpu_point *point = jpeg->points + segment + y;
    uint32_t end_position = point[1].position;
    hr_gpu_reader reader = {jpeg->bytes, point->position / 8, end_position / 8 + 1, 0, 0, 0, false};
    hr_gpu_top_up(&reader);
    hr_gpu_consume(&reader, (int)(point->position % 8));
    int16_t dc[3] = {point->dc[0], point->dc[1], point->dc[2]};

    int first = (jpeg->first_segment + segment % jpeg->segments_a_row) * jpeg->spacing;
    int end = HR_MIN(first + jpeg->spacing, jpeg->mcus.width);
    int row = jpeg->region.y + y, interval = jpeg->restart_interval;
    int until_restart = interval ? interval - (row * jpeg->mcus.width + first) % interval : INT32_MAX;
    for (int x = first; x < end; x++, until_restart--) {
        if (until_restart == 0) {
            hr_gpu_pass_restart(&reader);
            dc[0] = dc[1] = dc[2] = 0;
            until_restart = interval;
        }
        hr_gpu_decode_mcu(jpeg, scratch, &reader, dc, x - jpeg->region.x, y, block);
    }
    bool ends_scan = row == jpeg->mcus.height - 1 && end == jpeg->mcus.width;
    return hr_gpu_reader_arrived(&reader, end_position, until_restart == 0 || ends_scan);
}

#endif
