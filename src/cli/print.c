#include "print.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* The length of the well-formed UTF-8 sequence that starts with a byte above 127, or 0. */
static size_t sequence_length(const uint8_t *bytes, size_t size) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t length = 0;
    while (length < 5 && bytes[0] & 0x80 >> length) length++;
    if (length < 2 || length > 4 || length > size) return 0;
    uint32_t code = bytes[0] & 0x7Fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

void print_string(const void *text, size_t size) {
    const uint8_t *bytes = text;
    putchar('"');
    for (size_t i = 0, length; i < size; i += length ? length : 1) {
        length = bytes[i] < 0x80 ? 1 : sequence_length(bytes + i, size - i);
        if (length == 0)
            printf("\\udc%02x", bytes[i]);
        else if (bytes[i] == '"' || bytes[i] == '\\')
            printf("\\%c", bytes[i]);
        else if (bytes[i] < 0x20 || bytes[i] == 0x7F)
            printf("\\u%04x", bytes[i]);
        else
            fwrite(bytes + i, 1, length, stdout);
    }
    putchar('"');
}

void print_text(const char *text) {
    print_string(text, strlen(text));
}

void print_visibly(const char *text, size_t size) {
    for (size_t i = 0; i < size; i++) printf(iscntrl((unsigned char)text[i]) ? "\\x%02x" : "%c", text[i]);
}

/* The usual message is one write, so that those of several threads or ranks do not mingle. */
void print_message(FILE *file, const char *opening, const char *message) {
    for (const char *at = message; *at; at++) {
        if (!iscntrl((unsigned char)*at) || *at == '\n' || *at == '\t') continue;
        fprintf(file, "%s%.*s\\x%02x", opening, (int)(at - message), message, *at);
        opening = "";
        message = at + 1;
    }
    fprintf(file, "%s%s\n", opening, message);
}

void print_double(double value) {
    char text[32] = "null";
    for (int digits = 15; isfinite(value) && digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) break;
    }
    printf("%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

void print_shape(const hr_shape *shape) {
    putchar('[');
    for (int axis = 0; axis < shape->rank; axis++) printf("%s%" PRId64, axis ? ", " : "", shape->dims[axis]);
    putchar(']');
}

static void print_digest(hr_dtype dtype, const hr_shape *shape, const void *data) {
    size_t size = hr_shape_count(shape) * hr_dtype_size(dtype);
    printf("{\"dtype\": \"%s\", \"shape\": ", hr_dtype_name(dtype));
    print_shape(shape);
    printf(", \"crc32\": \"%08lx\"}", crc32_z(0, data, size));
}

static void print_element(const hr_tensor *value, size_t index) {
    const hr_span *spans = value->data;
    switch (value->dtype) {
    case HR_STRING:
        if (spans[index].size == 1 && spans[index].data[0] == 0) /* how a missing string is held */
            fputs("null", stdout);
        else
            print_string(spans[index].data, spans[index].size);
        break;
    case HR_BYTES:
        print_digest(HR_U8, &(hr_shape){1, {(int64_t)spans[index].size}}, spans[index].data);
        break;
    case HR_BOOL: fputs(hr_tensor_number(value, index) != 0 ? "true" : "false", stdout); break;
    case HR_I64: printf("%" PRId64, ((const int64_t *)value->data)[index]); break;
    case HR_U64: printf("%" PRIu64, ((const uint64_t *)value->data)[index]); break;
    case HR_F16:
    case HR_BF16:
    case HR_F32:
    case HR_F64: print_double(hr_tensor_number(value, index)); break;
    default: printf("%" PRId64, (int64_t)hr_tensor_number(value, index)); break;
    }
}

static void print_nested(const hr_tensor *value, int axis, size_t *next) {
    if (axis == value->shape.rank) {
        print_element(value, (*next)++);
        return;
    }
    putchar('[');
    for (int64_t i = 0; i < value->shape.dims[axis]; i++) {
        if (i) fputs(", ", stdout);
        print_nested(value, axis + 1, next);
    }
    putchar(']');
}

void print_value(const hr_tensor *value, bool batched) {
    size_t next = 0;
    if (value->dtype == HR_STRING || value->dtype == HR_BYTES || value->shape.rank <= batched)
        print_nested(value, 0, &next);
    else
        print_digest(value->dtype, &value->shape, value->data);
}
