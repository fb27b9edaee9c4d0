#include "dataset/tables/json_line.h"

#include "core/bytes.h"
#include "core/limits.h"
#include "dataset/tables/encoding.h"

typedef struct {
    hr_cursor cursor;
    const hr_json_visitor *visitor;
    hr_arena *arena;
    size_t depth;  /* the line's own object counts */
    int leaf_axis; /* how deep in its lists the present value has its elements, or -1 */
} scanner;

/* The next character after any white space; 0 at the end. */
static uint8_t look(hr_cursor *cursor) {
    for (; hr_cursor_left(cursor); cursor->position++) {
        uint8_t next = cursor->data[cursor->position];
        if (next != ' ' && next != '\t' && next != '\r') return next;
    }
    return 0;
}

static bool take(hr_cursor *cursor, uint8_t wanted) {
    if (look(cursor) != wanted) return false;
    cursor->position++;
    return true;
}

static hr_span rest_of(const hr_cursor *cursor) {
    return (hr_span){cursor->data + cursor->position, hr_cursor_left(cursor)};
}

static hr_status refuse(const hr_cursor *cursor, const char *expected, hr_error *err) {
    if (!hr_cursor_left(cursor))
        return hr_fail(err, HR_ERR_CORRUPT, "the line ends where its JSON needs %s", expected);
    return hr_fail(err, HR_ERR_CORRUPT, "the JSON needs %s at byte %zu, before '%s'", expected,
                   cursor->position, hr_cell_quote(rest_of(cursor)).text);
}

/* The size of the string or word that `text` starts with; 0 for a string that does not end. */
static size_t element_size(hr_span text) {
    if (text.size == 0) return 0;
    if (text.data[0] != '"') {
        size_t size = 0;
        for (; size < text.size; size++) {
            uint8_t next = text.data[size];
            if (next <= ' ' || next == ',' || next == ']' || next == '}') break;
        }
        return size;
    }
    for (size_t at = 1;; at++) {
        const uint8_t *quote = memchr(text.data + at, '"', text.size - at);
        if (!quote) return 0;
        size_t backslashes = 0;
        while (*(quote - 1 - backslashes) == '\\') backslashes++;
        at = (size_t)(quote - text.data);
        if (backslashes % 2 == 0) return at + 1;
    }
}

static hr_span take_element(hr_cursor *cursor) {
    hr_span element = rest_of(cursor);
    element.size = element_size(element);
    cursor->position += element.size;
    return element;
}

hr_span hr_json_next_element(hr_span *rest) {
    hr_cursor cursor = {.data = rest->data, .size = rest->size};
    for (uint8_t next; next = look(&cursor), next == '[' || next == ']' || next == ',';) cursor.position++;
    hr_span element = take_element(&cursor);
    *rest = rest_of(&cursor);
    return element;
}

/* 0 if it is no JSON value. */
static unsigned kind_of(hr_span element) {
    if (element.size == 0) return 0;
    if (element.data[0] == '"') return HR_CELL_TEXT;
    if (element.size == 4 && hr_span_starts_with(element, "null")) return HR_CELL_MISSING;
    if (element.size == 3 && hr_span_starts_with(element, "NaN")) return HR_CELL_MISSING;
    return hr_cell_classify(element, (hr_number_style){.decimal = '.'}) & (HR_CELLS_NUMBER | HR_CELL_BOOL);
}

static hr_status scan_value(scanner *scan, hr_json_value *value, int axis, hr_error *err);
static hr_status scan_object(scanner *scan, const hr_span *prefix, hr_error *err);

/* Steps over an opening bracket or brace. */
static hr_status descend(scanner *scan, hr_error *err) {
    if (hr_is_past_limit(HR_LIMIT_NESTING, ++scan->depth))
        return hr_fail_limit(err, HR_LIMIT_NESTING, "the JSON is nested too deeply at byte %zu",
                             scan->cursor.position);
    scan->cursor.position++;
    return HR_OK;
}

static hr_status scan_array(scanner *scan, hr_json_value *value, int axis, hr_error *err) {
    int64_t length = 0;
    if (!take(&scan->cursor, ']')) {
        do {
            HR_TRY(scan_value(scan, value, axis + 1, err));
            length++;
        } while (take(&scan->cursor, ','));
        if (!take(&scan->cursor, ']')) return refuse(&scan->cursor, "',' or ']'", err);
    }
    if (axis >= HR_MAX_RANK - 1) { /* a batch needs an axis too */
        value->is_irregular = true;
        return HR_OK;
    }
    while (value->shape.rank <= axis) value->shape.dims[value->shape.rank++] = -1;
    if (value->shape.dims[axis] < 0) value->shape.dims[axis] = length;
    value->is_irregular |= value->shape.dims[axis] != length;
    return HR_OK;
}

static hr_status scan_value(scanner *scan, hr_json_value *value, int axis, hr_error *err) {
    hr_cursor *cursor = &scan->cursor;
    uint8_t first = look(cursor);
    if (first == '[' || first == '{') {
        HR_TRY(descend(scan, err));
        value->is_irregular |= first == '{';
        HR_TRY(first == '[' ? scan_array(scan, value, axis, err) : scan_object(scan, NULL, err));
        scan->depth--;
        return HR_OK;
    }
    hr_cursor before = *cursor;
    unsigned kind = kind_of(take_element(cursor));
    if (!kind) return refuse(&before, first == '"' ? "a string that ends" : "a value", err);
    value->kinds |= kind;
    value->is_irregular |= scan->leaf_axis >= 0 && scan->leaf_axis != axis;
    scan->leaf_axis = axis;
    return HR_OK;
}

static hr_status join_name(scanner *scan, hr_span prefix, hr_span written, hr_span *out, hr_error *err) {
    HR_TRY(hr_json_unquote(written, scan->arena, out, err));
    if (!prefix.data) return HR_OK;
    uint8_t *name = hr_arena_alloc(scan->arena, prefix.size + 1 + out->size);
    if (!name) return hr_fail_memory(err);
    memcpy(name, prefix.data, prefix.size);
    name[prefix.size] = '.';
    memcpy(name + prefix.size + 1, out->data, out->size);
    *out = (hr_span){name, prefix.size + 1 + out->size};
    return HR_OK;
}

static hr_status visit_member(scanner *scan, hr_span name, hr_error *err) {
    const hr_json_visitor *visitor = scan->visitor;
    hr_cursor *cursor = &scan->cursor;
    if (look(cursor) == '{' && name.size <= HR_LONGEST_OUTER_NAME &&
        !visitor->keeps_whole(visitor->context, name)) {
        HR_TRY(descend(scan, err));
        bool is_empty = look(cursor) == '}';
        HR_TRY(scan_object(scan, &name, err));
        scan->depth--;
        return is_empty
                   ? visitor->member(visitor->context, name, &(hr_json_value){.is_empty_object = true}, err)
                   : HR_OK;
    }
    hr_json_value value = {.text = rest_of(cursor)};
    scan->leaf_axis = -1;
    HR_TRY(scan_value(scan, &value, 0, err));
    value.text.size -= hr_cursor_left(cursor);
    value.is_irregular |= scan->leaf_axis >= 0 && scan->leaf_axis != value.shape.rank;
    return visitor->member(visitor->context, name, &value, err);
}

/* From after the opening brace. Without a `prefix`, the members are only checked. */
static hr_status scan_object(scanner *scan, const hr_span *prefix, hr_error *err) {
    hr_cursor *cursor = &scan->cursor;
    if (take(cursor, '}')) return HR_OK;
    do {
        hr_span key = look(cursor) == '"' ? take_element(cursor) : (hr_span){0};
        if (key.size == 0) return refuse(cursor, "a key in double quotes", err);
        if (!take(cursor, ':')) return refuse(cursor, "':'", err);
        if (prefix) HR_TRY(join_name(scan, *prefix, key, &key, err));
        HR_TRY(prefix ? visit_member(scan, key, err) : scan_value(scan, &(hr_json_value){0}, 0, err));
    } while (take(cursor, ','));
    return take(cursor, '}') ? HR_OK : refuse(cursor, "',' or '}'", err);
}

hr_status hr_json_visit(hr_span line, const hr_json_visitor *visitor, hr_arena *arena, hr_error *err) {
    scanner scan = {
        .cursor = {.data = line.data, .size = line.size}, .visitor = visitor, .arena = arena, .depth = 1};
    if (!take(&scan.cursor, '{')) return refuse(&scan.cursor, "an object", err);
    HR_TRY(scan_object(&scan, &(hr_span){0}, err));
    look(&scan.cursor);
    return hr_cursor_left(&scan.cursor) ? refuse(&scan.cursor, "the end of the line", err) : HR_OK;
}

static uint32_t read_hex(hr_cursor *cursor) {
    uint32_t code = 0;
    for (int i = 0; i < 4; i++) {
        uint8_t digit = hr_read_u8(cursor), letter = digit | 0x20;
        bool is_letter = letter >= 'a' && letter <= 'f';
        cursor->failed |= !is_letter && (digit < '0' || digit > '9');
        code = code << 4 | ((is_letter ? letter - 'a' + 10u : digit) & 0xF);
    }
    return code;
}

/* From after the backslash. */
static uint32_t read_escape(hr_cursor *cursor) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint8_t letter = hr_read_u8(cursor);
    const char *simple = memchr(letters, letter, sizeof letters - 1);
    if (simple) return (uint32_t)meanings[simple - letters];
    cursor->failed |= letter != 'u';
    uint32_t code = read_hex(cursor);
    if (code < 0xD800 || code >= 0xE000) return code;
    cursor->failed |= code >= 0xDC00 || hr_read_u8(cursor) != '\\' || hr_read_u8(cursor) != 'u';
    uint32_t low = read_hex(cursor);
    cursor->failed |= low < 0xDC00 || low >= 0xE000;
    return 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
}

hr_status hr_json_unquote(hr_span written, hr_arena *arena, hr_span *out, hr_error *err) {
    *out = (hr_span){written.data + 1, written.size - 2};
    if (!memchr(out->data, '\\', out->size)) return HR_OK;
    hr_cursor cursor = {.data = out->data, .size = out->size};
    uint8_t *text = hr_arena_alloc(arena, out->size), *end = text; /* no escape is shorter than its meaning */
    if (!text) return hr_fail_memory(err);
    while (hr_cursor_left(&cursor)) {
        hr_span rest = rest_of(&cursor);
        const uint8_t *escape = memchr(rest.data, '\\', rest.size);
        size_t plain = escape ? (size_t)(escape - rest.data) : rest.size;
        end = mempcpy(end, rest.data, plain);
        if (!escape) break;
        cursor.position += plain + 1;
        uint32_t code = read_escape(&cursor);
        if (cursor.failed)
            return hr_fail(err, HR_ERR_CORRUPT, "the escape at '%s' stands for no character",
                           hr_cell_quote((hr_span){escape, rest.size - plain}).text);
        end = hr_put_utf8(end, code);
    }
    *out = (hr_span){text, (size_t)(end - text)};
    return HR_OK;
}
