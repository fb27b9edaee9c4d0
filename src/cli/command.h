/* A command of the `headrace` program, and the parsing of its arguments. */
#ifndef HR_CLI_COMMAND_H
#define HR_CLI_COMMAND_H

#include <headrace/headrace.h>
#include <string.h>

#define COUNTOF(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 130, MOST_FLAGS = 48, MOST_OPERANDS = 2, MOST_OWN_OPTIONS = 2 };

typedef enum {
    FLAG_ON,     /* no value; sets its option to true */
    FLAG_OFF,    /* no value; sets its option to false */
    FLAG_COUNT,  /* a whole number from 0 */
    FLAG_NUMBER, /* a number above 0 */
    FLAG_TEXT,
    FLAG_NAMES,  /* separated by commas; a second use adds to the first */
    FLAG_COUNTS, /* separated by commas */
    FLAG_SHARD,  /* RANK/WORLD; sets the options "rank" and "world" */
} flag_kind;

typedef struct {
    const char *name; /* without the dashes */
    flag_kind kind;
    const char *placeholder; /* for its value, in help */
    const char *option;      /* the library option that it sets; NULL if the command reads it by itself */
    const char *doc;
} flag;

/* clang-format off */
#define USAGE_FLAG {"usage", FLAG_TEXT, "SPLIT", NULL, "The split of a data set to read: train (the default), test or all."}
#define SHARD_FLAG {"shard", FLAG_SHARD, "RANK/WORLD", "rank", "Gives only this rank's part of each batch, or of the rows."}
#define JSON_FLAG {"json", FLAG_ON, NULL, NULL, "Prints the result as JSON."}
#define THREADS_FLAG {"threads", FLAG_COUNT, "N", "threads", "Worker threads; by default one for each core, and more while they wait for storage."}
#define RUN_FLAGS \
    THREADS_FLAG, \
    {"device", FLAG_TEXT, "cpu|cuda", "device", "Where the batches go."}, \
    {"no-seek-index", FLAG_OFF, NULL, "seek_index", "Does without the JPEG seek index."}, \
    {"memory", FLAG_COUNT, "MB", "memory", "What queues, buffers and caches share; by default a quarter of the memory."}
#define BAD_ROWS_FLAG {"bad-rows", FLAG_TEXT, "FILE", "bad_rows", "Adds a line of JSON to this file for each row that is skipped or replaced."}
/* clang-format on */

#define MODEL_GROUP "model"

typedef struct arguments arguments;

typedef struct {
    const char *name;     /* one word, or MODEL_GROUP and another */
    const char *operands; /* for help: "INPUT OUT.mindrecord" */
    int least_operands, most_operands;
    const char *doc;
    const flag *flags;
    size_t flag_count;
    hr_status (*run)(const arguments *args, hr_error *err);
} command;

struct arguments {
    const command *command;
    const char *operands[MOST_OPERANDS];
    bool wants_help;
    hr_arg values[MOST_FLAGS];      /* by flag; without a name if it was not given */
    hr_arg options[MOST_FLAGS + 2]; /* those that go to the library, as a list */
};

extern const command *const commands[];
extern const size_t command_count;

const command *find_command(const char *name);

/* The second word of its name; NULL if it has one. */
const char *word_within_group(const command *chosen);

/* The name and the operands: "cat INPUT". */
typedef struct {
    char text[100];
} synopsis;
synopsis synopsis_of(const command *chosen);

/* `argv[0]` is the command's name. Free the result even if this fails. */
hr_status parse_arguments(const command *chosen, int argc, char **argv, arguments *out, hr_error *err);
void free_arguments(arguments *args);

/* NULL if the flag was not given. */
const hr_arg *flag_value(const arguments *args, const char *name);
const char *flag_text(const arguments *args, const char *name);
uint64_t flag_count(const arguments *args, const char *name, uint64_t fallback);
double flag_number(const arguments *args, const char *name, double fallback);

/* The command's own options, of which there are at most MOST_OWN_OPTIONS, and then those of its flags. */
typedef struct {
    hr_arg list[MOST_OWN_OPTIONS + MOST_FLAGS + 2];
} option_list;
option_list options_with(const arguments *args, const hr_arg *own);

/* Loads the first operand, with --usage and the terminal as its observer. */
hr_status load_input(const arguments *args, hr_pipeline **out, hr_error *err);
hr_status open_input(const arguments *args, hr_iter **out, hr_error *err);

void print_command_help(const command *chosen);

void set_message(hr_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
void suggest_force(hr_error *err); /* after HR_ERR_EXISTS */
#define fail(err, status, ...) (set_message(err, __VA_ARGS__), (status))

/* For a message: a web URL may hold secrets, which only the library's own messages are cleared of. */
static inline const char *input_name(const arguments *args) {
    const char *input = args->operands[0];
    return strncmp(input, "http", strlen("http")) == 0 && strstr(input, "://") ? "the URL" : input;
}

#endif
