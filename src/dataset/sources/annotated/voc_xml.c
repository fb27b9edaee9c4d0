#include "dataset/sources/annotated/voc_xml.h"

#include "core/buffer.h"
#include "core/expat.h"
#include "core/limits.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum { LARGEST_PIECE = 1 << 26, OBJECT_DEPTH = 2 };

static const char spaces[] = " \t\r\n";

/* Depth tells an object's own name and box from those of its parts. */
typedef struct {
    hr_arena *arena;
    size_t depth;
    bool is_in_object, is_in_box;
    hr_voc_object object;
    XML_Parser parser;
    hr_buffer text, objects;
} parser_state;

static void on_start(void *data, const char *name, const char **attributes) {
    (void)attributes;
    parser_state *state = data;
    if (hr_is_past_limit(HR_LIMIT_NESTING, ++state->depth)) hr_expat.XML_StopParser(state->parser, false);
    state->text.size = 0;
    if (state->depth == OBJECT_DEPTH) {
        state->is_in_object = strcmp(name, "object") == 0;
        state->object = (hr_voc_object){NULL, {NAN, NAN, NAN, NAN, 0, 0}};
    }
    if (state->depth == OBJECT_DEPTH + 1) state->is_in_box = strcmp(name, "bndbox") == 0;
}

static void on_text(void *data, const char *text, int size) {
    hr_buffer_append(&((parser_state *)data)->text, text, (size_t)size);
}

static const char *trimmed_text(parser_state *state) {
    hr_buffer_append(&state->text, "", 1);
    if (state->text.failed) return "";
    char *start = (char *)state->text.data, *end = start + strlen(start);
    while (end > start && strchr(spaces, end[-1])) *--end = '\0';
    return start + strspn(start, spaces);
}

/* Not strtod(), which would follow the program's locale. */
static double parse_number(const char *text) {
    while (text[0] == '0' && text[1] >= '0' && text[1] <= '9') text++;
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    double number = json_is_number(value) ? json_number_value(value) : NAN;
    json_decref(value);
    return number;
}

static void end_field(parser_state *state, const char *name) {
    static const char *const fields[HR_VOC_NUMBERS] = {"xmin", "ymin",      "xmax",
                                                       "ymax", "difficult", "truncated"};
    bool is_own = state->depth == OBJECT_DEPTH + 1,
         is_corner = state->depth == OBJECT_DEPTH + 2 && state->is_in_box;
    if (is_own && strcmp(name, "name") == 0) {
        state->object.name = hr_arena_text(state->arena, trimmed_text(state));
        state->objects.failed |= !state->object.name;
    }
    for (int i = 0; i < HR_VOC_NUMBERS; i++)
        if ((i <= HR_VOC_YMAX ? is_corner : is_own) && strcmp(name, fields[i]) == 0)
            state->object.numbers[i] = parse_number(trimmed_text(state));
}

static void on_end(void *data, const char *name) {
    parser_state *state = data;
    if (state->is_in_object && state->depth == OBJECT_DEPTH) {
        hr_buffer_append(&state->objects, &state->object, sizeof state->object);
        state->is_in_object = false;
    }
    if (state->is_in_object) end_field(state, name);
    state->depth--;
}

/* Expat takes sizes as int. */
static bool feed(XML_Parser parser, hr_span xml) {
    for (size_t at = 0;; at += LARGEST_PIECE) {
        bool is_last = xml.size - at <= LARGEST_PIECE;
        int size = is_last ? (int)(xml.size - at) : LARGEST_PIECE;
        if (hr_expat.XML_Parse(parser, (const char *)xml.data + at, size, is_last) != XML_STATUS_OK)
            return false;
        if (is_last) return true;
    }
}

static hr_status explain_failure(const char *path, XML_Parser parser, hr_error *err) {
    enum XML_Error code = hr_expat.XML_GetErrorCode(parser);
    unsigned long line = hr_expat.XML_GetCurrentLineNumber(parser);
    if (code == XML_ERROR_NO_MEMORY) return hr_fail_memory(err);
    if (code == XML_ERROR_ABORTED)
        return hr_fail_limit(err, HR_LIMIT_NESTING, "%s: line %lu: the XML is nested too deeply", path, line);
    return hr_fail(err, HR_ERR_CORRUPT, "%s: line %lu: not valid XML: %s", path, line,
                   hr_expat.XML_ErrorString(code));
}

static hr_status parse(const char *path, hr_span xml, parser_state *state, hr_error *err) {
    XML_Parser parser = state->parser = hr_expat.XML_ParserCreate(NULL);
    if (!parser) return hr_fail_memory(err);
    hr_expat.XML_SetUserData(parser, state);
    hr_expat.XML_SetElementHandler(parser, on_start, on_end);
    hr_expat.XML_SetCharacterDataHandler(parser, on_text);
    hr_status status = feed(parser, xml) ? HR_OK : explain_failure(path, parser, err);
    hr_expat.XML_ParserFree(parser);
    return status;
}

hr_status hr_voc_xml_read(const char *path, hr_arena *arena, hr_voc_objects *out, hr_error *err) {
    if (!path) return hr_fail_memory(err);
    hr_span xml;
    HR_TRY(hr_read_file_within(path, HR_LIMIT_LIST_BYTES, arena, &xml, err));
    parser_state state = {.arena = arena};
    hr_status status = parse(path, xml, &state, err);
    *out = (hr_voc_objects){hr_arena_copy(arena, state.objects.data, state.objects.size),
                            state.objects.size / sizeof *out->items};
    if (status == HR_OK && (!out->items || state.objects.failed || state.text.failed))
        status = hr_fail_memory(err);
    hr_buffer_free(&state.text);
    hr_buffer_free(&state.objects);
    return status;
}
