#include "core/remote/xml.h"

#include "core/expat.h"

typedef struct {
    hr_xml_visitor *visit;
    void *context;
    hr_buffer text;
    int depth;
} walk;

static void on_start(void *context, const char *name, const char **attributes) {
    (void)name;
    (void)attributes;
    walk *state = context;
    state->depth++;
    state->text.size = 0;
}

static void on_text(void *context, const char *text, int length) {
    hr_buffer_append(&((walk *)context)->text, text, (size_t)length);
}

static void on_end(void *context, const char *name) {
    walk *state = context;
    hr_buffer_append(&state->text, "", 1);
    if (!state->text.failed) state->visit(state->context, state->depth, name, (const char *)state->text.data);
    state->depth--;
    state->text.size = 0;
}

hr_status hr_xml_visit(const hr_buffer *document, hr_xml_visitor *visit, void *context, hr_error *err) {
    HR_TRY(hr_expat_load(err));
    /* To keep a slow answer alive, S3 sends spaces first, which XML forbids before its declaration. */
    const char *start = document->size ? memchr(document->data, '<', document->size) : NULL;
    if (!start) return hr_fail(err, HR_ERR_STORE, "the server's answer is not XML");
    XML_Parser parser = hr_expat.XML_ParserCreate(NULL);
    if (!parser) return hr_fail_memory(err);
    walk state = {.visit = visit, .context = context};
    hr_expat.XML_SetUserData(parser, &state);
    hr_expat.XML_SetElementHandler(parser, on_start, on_end);
    hr_expat.XML_SetCharacterDataHandler(parser, on_text);
    int size = (int)((const char *)document->data + document->size - start);
    bool is_sound = hr_expat.XML_Parse(parser, start, size, true) == XML_STATUS_OK;
    hr_expat.XML_ParserFree(parser);
    bool is_complete = !state.text.failed;
    hr_buffer_free(&state.text);
    if (!is_complete) return hr_fail_memory(err);
    return is_sound ? HR_OK : hr_fail(err, HR_ERR_STORE, "the server's answer is not well-formed XML");
}

typedef struct {
    const char *name;
    char *into;
    size_t room;
} search;

static void keep_if_sought(void *context, int depth, const char *name, const char *text) {
    search *sought = context;
    if (depth == 2 && strcmp(name, sought->name) == 0 && strlen(text) < sought->room)
        memcpy(sought->into, text, strlen(text) + 1);
}

bool hr_xml_find(const hr_buffer *document, const char *name, char *into, size_t room) {
    into[0] = '\0';
    return hr_xml_visit(document, keep_if_sought, &(search){name, into, room}, NULL) == HR_OK && into[0];
}
