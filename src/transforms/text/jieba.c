/* jieba_tokenizer: the likeliest path through a dictionary, and a Markov model for words that it lacks. */
#include "transforms/text/jieba_model.h"
#include "transforms/text/tokenizer.h"

enum { MODE_MIX, MODE_MP, MODE_HMM };
static const char *const mode_names[] = {"mix", "mp", "hmm", NULL};

typedef struct {
    hr_tokenizer tokenizer;
    const char *hmm_path, *mp_path;
    int mode;

    hr_jieba_dictionary dictionary;
    hr_jieba_hmm hmm;
} jieba_params;

/* One for each character, and one for the end. */
typedef struct {
    size_t byte;     /* where it starts */
    double weight;   /* of the best path from here on */
    size_t word_end; /* of the first word on that path */
    uint8_t came_from[HR_JIEBA_STATES], state;
} place;

/* Below, `first` and `end` count characters. */
typedef struct {
    const jieba_params *params;
    hr_span text;
    place *places;
    hr_tokens *out;
} sentence;

static hr_span part_of(const sentence *self, size_t first, size_t end) {
    return hr_span_between(self->text, self->places[first].byte, self->places[end].byte);
}

static void add_word(const sentence *self, size_t first, size_t end) {
    hr_tokens_add_part(self->out, self->text, self->places[first].byte, self->places[end].byte);
}

static double emission(const sentence *self, int state, size_t at) {
    const hr_jieba_hmm *hmm = &self->params->hmm;
    int32_t entry = hr_token_find(&hmm->characters[state], part_of(self, at, at + 1))->id;
    return entry == HR_NO_TOKEN ? HR_JIEBA_IMPOSSIBLE : hmm->emission[state][entry];
}

/* One step of Viterbi's algorithm. */
static void extend_paths(const sentence *self, size_t at, double *weights) {
    double before[HR_JIEBA_STATES];
    memcpy(before, weights, sizeof before);
    for (int state = 0; state < HR_JIEBA_STATES; state++) {
        double emitted = emission(self, state, at);
        weights[state] = HR_JIEBA_IMPOSSIBLE;
        self->places[at].came_from[state] = HR_JIEBA_END;
        for (int from = 0; from < HR_JIEBA_STATES; from++) {
            double weight = before[from] + self->params->hmm.transition[from][state] + emitted;
            if (weight <= weights[state]) continue;
            weights[state] = weight;
            self->places[at].came_from[state] = (uint8_t)from;
        }
    }
}

static void cut_by_states(const sentence *self, size_t first, size_t end) {
    double weights[HR_JIEBA_STATES];
    for (int state = 0; state < HR_JIEBA_STATES; state++)
        weights[state] = self->params->hmm.start[state] + emission(self, state, first);
    for (size_t at = first + 1; at < end; at++) extend_paths(self, at, weights);

    place *places = self->places;
    places[end - 1].state = weights[HR_JIEBA_END] >= weights[HR_JIEBA_ALONE] ? HR_JIEBA_END : HR_JIEBA_ALONE;
    for (size_t at = end - 1; at > first; at--) places[at - 1].state = places[at].came_from[places[at].state];
    for (size_t at = first; at < end; at++) {
        if (places[at].state != HR_JIEBA_END && places[at].state != HR_JIEBA_ALONE) continue;
        add_word(self, first, at + 1);
        first = at + 1;
    }
}

static bool is_letter(uint8_t byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

/* By their first bytes: whether a character belongs to the same run as the one that began it. */
static bool continues(uint8_t began, uint8_t byte) {
    if (is_letter(began)) return is_letter(byte) || is_digit(byte);
    if (is_digit(began)) return is_digit(byte) || byte == '.';
    return began >= 0x80 && byte >= 0x80;
}

static void cut_by_model(const sentence *self, size_t first, size_t end) {
    for (size_t at = first; first < end; first = at) {
        uint8_t began = self->text.data[self->places[at++].byte];
        while (at < end && continues(began, self->text.data[self->places[at].byte])) at++;
        (began < 0x80 ? add_word : cut_by_states)(self, first, at);
    }
}

static void find_best_paths(const sentence *self, size_t first, size_t end) {
    const hr_jieba_dictionary *dictionary = &self->params->dictionary;
    place *places = self->places;
    places[end].weight = 0;
    for (size_t at = end; at-- > first;) {
        places[at].weight = places[at + 1].weight + dictionary->weights[0];
        places[at].word_end = at + 1;
        for (size_t word_end = at + 1; word_end <= end; word_end++) {
            int32_t entry = hr_token_find(&dictionary->words, part_of(self, at, word_end))->id;
            if (entry == HR_NO_TOKEN) break;
            double weight = places[word_end].weight + dictionary->weights[entry];
            if (entry == 0 || weight <= places[at].weight) continue;
            places[at].weight = weight;
            places[at].word_end = word_end;
        }
    }
}

/* In the mixed mode, runs of single characters are left to the model. */
static void cut_by_dictionary(const sentence *self, size_t first, size_t end) {
    find_best_paths(self, first, end);
    size_t singles = first;
    for (size_t at = first; at < end; at = self->places[at].word_end) {
        size_t word_end = self->places[at].word_end;
        if (word_end == at + 1 && self->params->mode == MODE_MIX) continue;
        cut_by_model(self, singles, at);
        add_word(self, at, word_end);
        singles = word_end;
    }
    cut_by_model(self, singles, end);
}

static bool is_separator(UChar32 code) {
    return code == ' ' || code == '\t' || code == '\n' || code == 0xFF0C || code == 0x3002;
}

static hr_status split(hr_call *call, const hr_tensor *in, hr_tokens *out, hr_error *err) {
    sentence self = {call->params, hr_only_text(in), .out = out};
    HR_TRY(hr_tokens_reserve(call, out, self.text.size, err));
    self.places = hr_arena_alloc(&call->work->scratch, (self.text.size + 1) * sizeof *self.places);
    if (!self.places) return hr_fail_memory(err);
    void (*cut)(const sentence *, size_t, size_t) =
        self.params->mode == MODE_HMM ? cut_by_model : cut_by_dictionary;
    size_t first = 0, count = 0;
    self.places[0].byte = 0;
    for (size_t at = 0; at < self.text.size;) {
        UChar32 code = hr_next_character(self.text, &at);
        self.places[++count].byte = at;
        if (!is_separator(code)) continue;
        cut(&self, first, count - 1);
        add_word(&self, count - 1, count);
        first = count;
    }
    cut(&self, first, count);
    return HR_OK;
}

static hr_status prepare(void *bound, hr_binder *binder, hr_error *err) {
    jieba_params *params = bound;
    params->tokenizer.split = split;
    if (params->mode != MODE_MP) HR_TRY(hr_jieba_read_hmm(params->hmm_path, binder, &params->hmm, err));
    if (params->mode == MODE_HMM) return HR_OK;
    return hr_jieba_read_dictionary(params->mp_path, binder, &params->dictionary, err);
}

static hr_status check(const void *bound, hr_error *err) {
    const jieba_params *params = bound;
    const char *missing = NULL;
    if (params->mode != MODE_MP && !params->hmm_path) missing = "hmm_path";
    if (params->mode != MODE_HMM && !params->mp_path) missing = "mp_path";
    if (!missing) return HR_OK;
    return hr_fail(err, HR_ERR_INVALID, "the mode %s needs \"%s\"", mode_names[params->mode], missing);
}

static const hr_param params[] = {
    {HR_PARAM(jieba_params, hmm_path, TEXT), .fallback = "null", .is_path = true,
     .doc = "The Markov model: cppjieba's hmm_model.utf8."},
    {HR_PARAM(jieba_params, mp_path, TEXT), .fallback = "null", .is_path = true,
     .doc = "The dictionary, a word and its count on each line: cppjieba's jieba.dict.utf8, or jieba's "
            "dict.txt."},
    {HR_PARAM(jieba_params, mode, CHOICE), .fallback = "\"mix\"", .choices = mode_names,
     .doc = "Whether to use both, the dictionary alone or the model alone."},
    HR_WITH_OFFSETS_PARAM,
};

const hr_transform hr_transform_jieba_tokenizer = {
    .descriptor = {"jieba_tokenizer", "Splits Chinese text into words, as MindSpore does.",
                   HR_PARAMS(jieba_params, params), .check = check},
    .prepare = prepare,
    HR_TOKENIZER_METHODS,
};
