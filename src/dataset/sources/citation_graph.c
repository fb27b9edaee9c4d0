/* The LINQS citation graphs: NAME.content has a paper's id, features and class on each line, and NAME.cites
 * two ids. The whole graph is one row. */
#include "core/path.h"
#include "core/random.h"
#include "core/text_file.h"
#include "dataset/source.h"
#include "dataset/tables/cell.h"
#include "transforms/text/strings.h"

#include <math.h>
#include <stdlib.h>

enum { FEATURES, EDGES, LABELS, COLUMNS, UNLABELLED = -100 };

typedef struct {
    hr_source_files files;
    int64_t train_per_class, test, seed;
    bool normalize;
} graph_params;

typedef struct {
    hr_source base;
    const char *folder;
    hr_column columns[COLUMNS];
    hr_tensor values[COLUMNS];
} graph_source;

/* What only reading needs. */
typedef struct {
    hr_arena *arena;
    json_t *nodes, *classes; /* both by name: a node's number, and a class's label */
    hr_span *class_of;       /* by node */
} reader;

static const char *find_member(const char *folder, const char *suffix, hr_arena *arena) {
    hr_folder listing;
    if (hr_list_folder(folder, arena, &listing, NULL) != HR_OK) return NULL;
    for (size_t i = 0; i < listing.count; i++)
        if (listing.entries[i].name[0] != '.' && hr_path_has_suffix(listing.entries[i].name, suffix))
            return hr_path_join(arena, folder, listing.entries[i].name);
    return NULL;
}

static hr_span without_closing_blanks(hr_span text) {
    while (text.size > 0 && text.data[text.size - 1] <= ' ') text.size--;
    return text;
}

/* A stray space or CR must not make a class, or a paper, of its own. */
static hr_span trim(hr_span field) {
    return hr_cell_trim(without_closing_blanks(field));
}

static hr_span cut_field(hr_span *line) {
    return trim(hr_cut_field(line, hr_span_of_text("\t")));
}

static size_t count_tabs(hr_span line) {
    size_t tabs = 0;
    for (size_t i = 0; i < line.size; i++) tabs += line.data[i] == '\t';
    return tabs;
}

static json_t *look_up(const json_t *table, hr_span name) {
    return json_object_getn(table, (const char *)name.data, name.size);
}

static hr_status enter(json_t *table, hr_span name, size_t number, hr_error *err) {
    json_t *value = json_integer((json_int_t)number);
    return json_object_setn_new_nocheck(table, (const char *)name.data, name.size, value) == 0
               ? HR_OK
               : hr_fail_memory(err);
}

static hr_status read_paper(reader *r, hr_span line, size_t node, size_t width, float *features,
                            hr_error *err) {
    if (count_tabs(line) != width + 1)
        return hr_fail(err, HR_ERR_CORRUPT, "it has %zu fields, but the first line %zu", count_tabs(line) + 1,
                       width + 2);
    hr_span id = cut_field(&line);
    if (look_up(r->nodes, id))
        return hr_fail(err, HR_ERR_CORRUPT, "the id \"%s\" is repeated", hr_cell_quote(id).text);
    for (size_t i = 0; i < width; i++) {
        hr_span flag = cut_field(&line);
        if (flag.size != 1 || (flag.data[0] != '0' && flag.data[0] != '1'))
            return hr_fail(err, HR_ERR_CORRUPT, "field %zu is \"%s\", expected 0 or 1", i + 2,
                           hr_cell_quote(flag).text);
        features[i] = flag.data[0] == '1';
    }
    hr_span class_name = r->class_of[node] = cut_field(&line);
    if (class_name.size == 0) return hr_fail(err, HR_ERR_CORRUPT, "it has no class");
    HR_TRY(enter(r->classes, class_name, 0, err));
    return enter(r->nodes, id, node, err);
}

static hr_status read_papers(graph_source *self, reader *r, hr_span text, hr_error *err) {
    hr_span rest = text = without_closing_blanks(text);
    size_t nodes = hr_count_lines(text), tabs = count_tabs(hr_cut_line(&rest));
    if (tabs < 2)
        return hr_fail(err, HR_ERR_CORRUPT, "line 1: expected an id, flags and a class, between tabs");
    size_t width = tabs - 1;
    if (nodes > text.size / width)
        return hr_fail(err, HR_ERR_CORRUPT, "its lines are shorter than the first");
    if (nodes > INT32_MAX) return hr_fail(err, HR_ERR_UNSUPPORTED, "it has more than %d papers", INT32_MAX);
    hr_shape shape = {2, {(int64_t)nodes, (int64_t)width}};
    HR_TRY(hr_tensor_alloc(&self->values[FEATURES], HR_F32, &shape, &self->base.arena, err));
    r->class_of = hr_arena_array(r->arena, nodes, sizeof *r->class_of);
    if (!r->class_of) return hr_fail_memory(err);
    float *features = self->values[FEATURES].data;
    for (size_t node = 0; node < nodes; node++) {
        hr_status status = read_paper(r, hr_cut_line(&text), node, width, features + node * width, err);
        if (status == HR_OK) continue;
        hr_error_prefix(err, "line %zu", node + 1);
        return status;
    }
    return HR_OK;
}

typedef struct {
    int32_t from, to;
} edge;

static int compare_edges(const void *one, const void *other) {
    const edge *a = one, *b = other;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static hr_status read_citations(graph_source *self, reader *r, hr_span text, hr_error *err) {
    text = without_closing_blanks(text);
    if (text.size == 0) return hr_fail(err, HR_ERR_CORRUPT, "it has no citation");
    size_t lines = hr_count_lines(text), count = 0, kept = 0;
    edge *edges = hr_arena_array(&self->base.arena, 2 * lines, sizeof *edges);
    if (!edges) return hr_fail_memory(err);
    for (size_t line = 1; line <= lines; line++) {
        hr_span second = hr_cut_line(&text), first = cut_field(&second);
        second = trim(second);
        const json_t *cited = look_up(r->nodes, first), *citing = look_up(r->nodes, second);
        if (!cited || !citing)
            return hr_fail(err, HR_ERR_CORRUPT, "line %zu: no paper has the id \"%s\"", line,
                           hr_cell_quote(cited ? second : first).text);
        edge e = {(int32_t)json_integer_value(cited), (int32_t)json_integer_value(citing)};
        if (e.from == e.to) continue;
        edges[count++] = e;
        edges[count++] = (edge){e.to, e.from};
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare_edges(&edges[kept - 1], &edges[i]) != 0) edges[kept++] = edges[i];
    self->values[EDGES] = (hr_tensor){HR_I32, {2, {(int64_t)kept, 2}}, edges};
    return HR_OK;
}

/* Old Macintosh programs end their lines with a lone CR. */
static void use_line_feeds(uint8_t *text, size_t size) {
    if (memchr(text, '\n', size)) return;
    for (size_t i = 0; i < size; i++)
        if (text[i] == '\r') text[i] = '\n';
}

static hr_status read_member(graph_source *self, reader *r, const char *suffix,
                             hr_status (*parse)(graph_source *, reader *, hr_span, hr_error *),
                             hr_error *err) {
    const char *path = find_member(self->folder, suffix, r->arena);
    if (!path) return hr_fail(err, HR_ERR_IO, "%s: not a folder with a *%s file", self->folder, suffix);
    hr_span text;
    HR_TRY(hr_read_text_within(path, HR_LIMIT_LIST_BYTES, r->arena, &text, err));
    if (memchr(text.data, '\0', text.size)) return hr_fail(err, HR_ERR_CORRUPT, "%s: not a text file", path);
    use_line_feeds((uint8_t *)text.data, without_closing_blanks(text).size); /* the arena's own copy */
    hr_status status = parse(self, r, text, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    return status;
}

static hr_status number_classes(hr_source *base, reader *r, hr_error *err) {
    const char **names = hr_arena_array(&base->arena, json_object_size(r->classes), sizeof *names);
    if (!names) return hr_fail_memory(err);
    size_t count = 0;
    for (void *entry = json_object_iter(r->classes); entry;
         entry = json_object_iter_next(r->classes, entry)) {
        names[count] = hr_arena_text(&base->arena, json_object_iter_key(entry));
        if (!names[count++]) return hr_fail_memory(err);
    }
    qsort((void *)names, count, sizeof *names, hr_compare_texts);
    for (size_t label = 0; label < count; label++)
        HR_TRY(enter(r->classes, hr_span_of_text(names[label]), label, err));
    base->schema.classes = names;
    base->schema.class_count = count;
    return HR_OK;
}

/* In a keyed order, the first nodes of each class are for training, and the first of the rest for the test.
 */
static hr_status label_nodes(graph_source *self, reader *r, const graph_params *params, hr_splits splits,
                             hr_error *err) {
    int64_t nodes = self->values[FEATURES].shape.dims[0], trained = 0, tested = 0;
    int64_t classes = (int64_t)self->base.schema.class_count;
    int64_t *taken = hr_arena_array(r->arena, json_object_size(r->classes), sizeof *taken);
    if (!taken) return hr_fail_memory(err);
    HR_TRY(hr_tensor_alloc(&self->values[LABELS], HR_I32, &(hr_shape){1, {nodes}}, &self->base.arena, err));
    hr_rng rng = hr_rng_derive(params->seed, 0, HR_STREAM_SPLIT, 0);
    uint64_t key = hr_rng_next(&rng);
    for (int64_t position = 0; position < nodes; position++) {
        uint64_t node = hr_permute(key, nodes, position);
        int32_t label = (int32_t)json_integer_value(look_up(r->classes, r->class_of[node]));
        bool is_train = taken[label]++ < params->train_per_class,
             is_test = !is_train && tested < params->test;
        trained += is_train;
        tested += is_test;
        bool is_shown = (splits.train && splits.test) || (splits.train ? is_train : is_test);
        ((int32_t *)self->values[LABELS].data)[node] = is_shown ? label : UNLABELLED;
    }
    if ((splits.train && splits.test) ||
        (trained == classes * params->train_per_class && tested == params->test))
        return HR_OK;
    return hr_fail(err, HR_ERR_INVALID,
                   "%s: too few papers for %" PRId64 " of each class and %" PRId64 " more to test on",
                   self->folder, params->train_per_class, params->test);
}

static void normalize_rows(hr_tensor *features) {
    int64_t width = features->shape.dims[1];
    float *row = features->data;
    for (int64_t node = 0; node < features->shape.dims[0]; node++, row += width) {
        float sum = 0;
        for (int64_t i = 0; i < width; i++) sum += row[i];
        for (int64_t i = 0; sum > 0 && i < width; i++) row[i] /= sum;
    }
}

static hr_status read_graph(graph_source *self, reader *r, const graph_params *params, hr_error *err) {
    hr_splits splits;
    HR_TRY(hr_parse_usage(params->files.usage, &splits, err));
    if (!r->nodes || !r->classes) return hr_fail_memory(err);
    HR_TRY(read_member(self, r, ".content", read_papers, err));
    HR_TRY(read_member(self, r, ".cites", read_citations, err));
    HR_TRY(number_classes(&self->base, r, err));
    if (params->normalize) normalize_rows(&self->values[FEATURES]);
    return label_nodes(self, r, params, splits, err);
}

static hr_status read_row(hr_source *base, const hr_row_request *request, hr_tensor *values, hr_error *err) {
    (void)request, (void)err;
    memcpy(values, ((const graph_source *)base)->values, COLUMNS * sizeof *values);
    return HR_OK;
}

static void name_row(const hr_source *base, uint64_t row, hr_error *err) {
    hr_error_prefix(err, "%s: row %" PRIu64, ((const graph_source *)base)->folder, row);
}

static bool digest(hr_source *base, hr_digest *out) {
    const hr_tensor *values = ((const graph_source *)base)->values;
    for (size_t i = 0; i < COLUMNS; i++) hr_digest_add(out, values[i].data, hr_tensor_bytes(&values[i]));
    return true;
}

static hr_status open_source(hr_source *base, const void *bound, hr_error *err) {
    static const hr_source_methods methods = {.read = read_row, .name_row = name_row, .digest = digest};
    static const char *const names[] = {[FEATURES] = "features", [EDGES] = "edges", [LABELS] = "label"};
    const graph_params *params = bound;
    graph_source *self = (graph_source *)base;
    base->methods = &methods;
    if (params->files.path.count > 1) return hr_fail(err, HR_ERR_INVALID, "\"path\" must be one folder");
    self->folder = params->files.path.values[0];
    hr_arena scratch = {0};
    reader r = {&scratch, json_object(), json_object(), NULL};
    hr_status status = read_graph(self, &r, params, err);
    json_decref(r.nodes);
    json_decref(r.classes);
    hr_arena_free(&scratch);
    for (size_t i = 0; i < COLUMNS; i++)
        self->columns[i] = (hr_column){names[i], self->values[i].dtype, self->values[i].shape};
    base->schema.columns = self->columns;
    base->schema.column_count = COLUMNS;
    base->rows = 1;
    return status;
}

static bool recognise(const char *path) {
    hr_arena arena = {0};
    bool has_both = find_member(path, ".content", &arena) && find_member(path, ".cites", &arena);
    hr_arena_free(&arena);
    return has_both;
}

static bool has_split(const char *path, const char *usage) {
    hr_splits splits;
    return hr_parse_usage(usage, &splits, NULL) == HR_OK && recognise(path);
}

static const hr_param params[] = {
    {HR_PATH_PARAM, .doc = "The folder of NAME.content and NAME.cites."},
    {HR_USAGE_PARAM, .doc = "Whose labels are given: \"train\" (the default), \"test\" or \"all\"."},
    {HR_PARAM(graph_params, train_per_class, INT), .fallback = "20", .max = 1e9,
     .doc = "The papers of each class to train on."},
    {HR_PARAM(graph_params, test, INT), .fallback = "1000", .max = 1e9,
     .doc = "The other papers to test on."},
    {HR_PARAM(graph_params, seed, INT), .fallback = "0", .max = INFINITY, .doc = "Keys the choice of both."},
    {HR_PARAM(graph_params, normalize, BOOL), .fallback = "false",
     .doc = "Divides each paper's features by their sum."},
};

const hr_source_kind hr_source_citation_graph = {
    .descriptor = {"citation_graph",
                   "Cora and its like, as one row. Gives features [papers, words], edges [edges, 2] in both "
                   "directions and without loops, and label [papers], which is -100 outside the split.",
                   HR_PARAMS(graph_params, params)},
    .size = sizeof(graph_source),
    .open = open_source,
    .recognise = recognise,
    .has_split = has_split,
};
