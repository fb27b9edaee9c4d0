#include "dataset/tables/cell.h"

#include "mindrecord/utf8.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 400, LARGEST_EXPONENT = 99999, LARGEST_EXACT_POWER = 22 };

static const uint64_t largest_exact = (uint64_t)1 << 53;

/* The value is `digits` times ten to the `exponent`. */
typedef struct {
    hr_span mantissa; /* as written, with its marks */
    uint64_t digits;
    int exponent;
    bool is_negative, has_overflowed, has_exponent, is_padded, is_grouped;
    size_t whole_digits, fraction_digits;
    char mark; /* the decimal mark, or 0 */
} written_number;

static bool is_digit(uint8_t character) {
    return character >= '0' && character <= '9';
}

hr_span hr_cell_trim(hr_span text) {
    while (text.size && text.data[text.size - 1] == ' ') text.size--;
    while (text.size && text.data[0] == ' ') text = (hr_span){text.data + 1, text.size - 1};
    return text;
}

static bool is_word(hr_span text, const char *word) {
    return text.size == strlen(word) && strncasecmp((const char *)text.data, word, text.size) == 0;
}

HR_ALWAYS_INLINE size_t take_digits(const uint8_t **at, const uint8_t *end, written_number *number) {
    const uint8_t *start = *at;
    for (; *at < end && is_digit(**at); ++*at) {
        number->has_overflowed |= __builtin_mul_overflow(number->digits, 10, &number->digits);
        number->has_overflowed |= __builtin_add_overflow(number->digits, **at - '0', &number->digits);
    }
    return (size_t)(*at - start);
}

HR_ALWAYS_INLINE bool take_minus(const uint8_t **at, const uint8_t *end) {
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

HR_ALWAYS_INLINE bool scan_number(hr_span text, hr_number_style style, written_number *number) {
    const uint8_t *at = text.data, *end = at + text.size;
    *number = (written_number){.is_negative = take_minus(&at, end)};
    const uint8_t *start = at;
    number->whole_digits = take_digits(&at, end, number);
    number->is_padded = number->whole_digits > 1 && *start == '0';
    while (style.thousands && at < end && *at == (uint8_t)style.thousands) {
        at++;
        if (number->whole_digits < 1 || number->whole_digits > 3 || *start == '0') return false;
        if (take_digits(&at, end, number) != 3) return false;
        number->is_grouped = true;
    }
    if (at < end && (style.decimal ? *at == (uint8_t)style.decimal : *at == '.' || *at == ',')) {
        number->mark = (char)*at++;
        number->fraction_digits = take_digits(&at, end, number);
        if (number->mark == ',' && (!number->whole_digits || !number->fraction_digits)) return false;
    }
    if (number->whole_digits + number->fraction_digits == 0 || text.size > LONGEST_NUMBER) return false;
    number->mantissa = (hr_span){start, (size_t)(at - start)};
    number->exponent = -(int)number->fraction_digits;
    if (at == end) return true;
    if (*at != 'e' && *at != 'E') return false;
    at++;
    written_number power = {.is_negative = take_minus(&at, end)};
    if (!take_digits(&at, end, &power) || power.has_overflowed || power.digits > LARGEST_EXPONENT)
        return false;
    number->has_exponent = true;
    number->exponent += power.is_negative ? -(int)power.digits : (int)power.digits;
    return at == end;
}

/* The text that strtod() gets has no decimal mark, so the locale does not matter. */
static double value_of(const written_number *number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    double value = (double)number->digits;
    if (!number->has_overflowed && number->digits <= largest_exact &&
        abs(number->exponent) <= LARGEST_EXACT_POWER) { /* both are exact, so there is one rounding */
        value = number->exponent < 0 ? value / powers[-number->exponent] : value * powers[number->exponent];
    } else {
        char text[LONGEST_NUMBER + 16];
        size_t length = 0;
        for (size_t i = 0; i < number->mantissa.size; i++)
            if (is_digit(number->mantissa.data[i])) text[length++] = (char)number->mantissa.data[i];
        snprintf(text + length, sizeof text - length, "e%d", number->exponent);
        value = strtod(text, NULL);
    }
    return number->is_negative ? -value : value;
}

/* 1 or -1 for an infinity, and otherwise 0. */
static int infinity_sign(hr_span text) {
    const uint8_t *at = text.data, *end = at + text.size;
    int sign = take_minus(&at, end) ? -1 : 1;
    text = (hr_span){at, (size_t)(end - at)};
    return is_word(text, "inf") || is_word(text, "infinity") ? sign : 0;
}

static hr_cell_kind classify_other(hr_span text) {
    static const hr_number_style styles[] = {{'.', ','}, {',', '.'}, {0, ' '}, {0, '\''}};
    if (is_word(text, "true") || is_word(text, "false")) return HR_CELL_BOOL;
    if (infinity_sign(text)) return HR_CELL_REAL;
    written_number number;
    for (size_t i = 0; i < HR_COUNTOF(styles) && text.size && is_digit(text.data[text.size - 1]); i++)
        if (scan_number(text, styles[i], &number)) return HR_CELL_FOREIGN;
    return HR_CELL_TEXT;
}

hr_cell_kind hr_cell_classify(hr_span text, hr_number_style style) {
    written_number number;
    if (!scan_number(text, style, &number)) return classify_other(text);
    if (number.is_padded) return HR_CELL_PADDED;
    if (!number.mark && !number.has_exponent) {
        if (number.has_overflowed || number.digits > (uint64_t)INT64_MAX + number.is_negative)
            return HR_CELL_HUGE;
        return number.digits > largest_exact ? HR_CELL_LARGE : HR_CELL_INTEGER;
    }
    if (style.decimal) return HR_CELL_REAL;
    bool could_be_grouped = number.fraction_digits == 3 && number.whole_digits >= 1 &&
                            number.whole_digits <= 3 && number.mantissa.data[0] != '0' &&
                            !number.has_exponent;
    if (number.mark == ',') return could_be_grouped ? HR_CELL_DOUBTFUL_COMMA : HR_CELL_COMMA;
    return could_be_grouped ? HR_CELL_DOUBTFUL_POINT : HR_CELL_REAL;
}

/* 3.0 is as good as 3: programs write that for whole numbers among which some are missing. */
static bool store_integer(written_number *number, hr_tensor *tensor, size_t index) {
    if (number->has_overflowed) return false;
    for (; number->exponent < 0 && number->digits % 10 == 0; number->exponent++) number->digits /= 10;
    for (; number->exponent > 0; number->exponent--)
        if (__builtin_mul_overflow(number->digits, 10, &number->digits)) return false;
    hr_dtype type = tensor->dtype;
    bool is_signed = type == HR_I8 || type == HR_I16 || type == HR_I32 || type == HR_I64;
    uint64_t limit = type == HR_BOOL ? 1 : UINT64_MAX >> (64 - 8 * hr_dtype_size(type) + is_signed);
    if (number->is_negative) limit = is_signed ? limit + 1 : 0;
    if (number->exponent != 0 || number->digits > limit) return false;
    if (type == HR_BOOL)
        ((uint8_t *)tensor->data)[index] = (uint8_t)number->digits;
    else
        hr_tensor_set_integer(tensor, index,
                              (int64_t)(number->is_negative ? -number->digits : number->digits));
    return true;
}

static void store_float(double value, hr_tensor *tensor, size_t index) {
    if (tensor->dtype == HR_F32)
        ((float *)tensor->data)[index] = (float)value;
    else
        ((double *)tensor->data)[index] = value;
}

hr_status hr_cell_store(hr_span text, hr_number_style style, hr_tensor *tensor, size_t index, hr_error *err) {
    written_number number;
    bool is_number = scan_number(text, style, &number), is_float = hr_dtype_is_float(tensor->dtype);
    if (!is_number && (is_word(text, "true") || is_word(text, "false"))) {
        number = (written_number){.digits = is_word(text, "true")};
        is_number = true;
    }
    if (is_float && (is_number || infinity_sign(text))) {
        double value = is_number ? value_of(&number) : copysign(INFINITY, infinity_sign(text));
        store_float(value, tensor, index);
        bool is_infinite = tensor->dtype == HR_F32 ? isinf((float)value) : isinf(value);
        if (!is_infinite || !is_number) return HR_OK;
    } else if (is_number && store_integer(&number, tensor, index)) {
        return HR_OK;
    }
    return hr_fail(err, HR_ERR_TYPE, "\"%s\" is not a value of type %s", hr_cell_quote(text).text,
                   hr_dtype_name(tensor->dtype));
}

hr_status hr_cell_store_missing(const char *fill, hr_tensor *tensor, size_t index, hr_error *err) {
    if (tensor->dtype == HR_STRING)
        ((hr_span *)tensor->data)[index] =
            (hr_span){(const uint8_t *)(fill ? fill : ""), fill ? strlen(fill) : 1};
    else if (hr_dtype_is_float(tensor->dtype))
        store_float(NAN, tensor, index);
    else
        return hr_fail(err, HR_ERR_TYPE, "the value is missing, which type %s cannot hold",
                       hr_dtype_name(tensor->dtype));
    return HR_OK;
}

hr_cell_excerpt hr_cell_quote(hr_span text) {
    hr_cell_excerpt out = {0};
    size_t length = HR_MIN(text.size, sizeof out.text - sizeof "...");
    while (length > 0 && length < text.size && (text.data[length] & 0xC0) == 0x80) length--;
    bool is_utf8 = hr_utf8_is_clean((hr_span){text.data, length});
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = text.data[i];
        out.text[i] = (char)(byte < ' ' ? ' ' : byte >= 0x80 && !is_utf8 ? '?' : byte);
    }
    if (length < text.size) memcpy(out.text + length, "...", sizeof "...");
    return out;
}
