#include "command.h"
#include "print.h"
#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const command convert_command, index_command, inspect_command, verify_command, cat_command,
    bench_command, explain_command, train_command, eval_command, help_command;
extern const command model_convert_command, model_inspect_command, model_dump_command, model_compare_command,
    model_quantize_command, model_prune_command, predict_command;
extern const command replay_command, preview_command, ops_command;
extern const command insight_command;

const command *const commands[] = {
    &convert_command,
    &index_command,
    &inspect_command,
    &verify_command,
    &cat_command,
    &bench_command,
    &explain_command,
    &replay_command,
    &preview_command,
    &train_command,
    &eval_command,
    &predict_command,
    &model_convert_command,
    &model_inspect_command,
    &model_dump_command,
    &model_compare_command,
    &model_quantize_command,
    &model_prune_command,
    &insight_command,
    &ops_command,
    &help_command,
};
const size_t command_count = COUNTOF(commands);

const command *find_command(const char *name) {
    for (size_t i = 0; i < command_count; i++)
        if (strcmp(commands[i]->name, name) == 0) return commands[i];
    return NULL;
}

static const command *find_within_group(const char *word) {
    for (size_t i = 0; word && i < command_count; i++)
        if (word_within_group(commands[i]) && strcmp(word_within_group(commands[i]), word) == 0)
            return commands[i];
    return NULL;
}

static hr_status run(int argc, char **argv, hr_error *err) {
    if (argc < 2) return fail(err, HR_ERR_INVALID, "usage: headrace COMMAND; see headrace help");
    if (strcmp(argv[1], "--version") == 0) {
        printf("headrace %s\n", hr_version());
        return HR_OK;
    }
    int words = strcmp(argv[1], MODEL_GROUP) == 0 && argc > 2 ? 2 : 1;
    bool asks_help = strcmp(argv[words], "--help") == 0 || strcmp(argv[words], "-h") == 0;
    const command *chosen = asks_help    ? &help_command
                            : words == 2 ? find_within_group(argv[2])
                                         : find_command(argv[1]);
    if (!chosen && strcmp(argv[1], MODEL_GROUP) == 0)
        return fail(err, HR_ERR_INVALID,
                    "usage: headrace " MODEL_GROUP " COMMAND; see headrace help " MODEL_GROUP);
    if (!chosen) return fail(err, HR_ERR_INVALID, "unknown command \"%s\"; see headrace help", argv[1]);
    hr_status status = hr_set_limits(NULL, err); /* so that a malformed HEADRACE_LIMITS is told at once */
    if (status != HR_OK) return status;
    arguments args;
    status = parse_arguments(chosen, argc - words, argv + words, &args, err);
    if (status == HR_OK && args.wants_help)
        print_command_help(chosen);
    else if (status == HR_OK)
        status = chosen->run(&args, err);
    free_arguments(&args);
    return status;
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size becomes an error, after which we clean up */
    hr_error err = {""};
    hr_status status = run(argc, argv, &err);
    clear_progress();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == HR_OK)
        status = fail(&err, HR_ERR_IO, "cannot write to standard output: %s", strerror(errno));
    if (status == HR_OK) return EXIT_SUCCESS;
    if (*err.message) print_message(stderr, "headrace: error: ", err.message);
    if (status == HR_ERR_CANCELLED) return EXIT_INTERRUPTED;
    return status == HR_ERR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}
