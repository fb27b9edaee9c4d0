/* The scripts leave file names to the shell's own completion, which quotes them. */
#include "completion.h"

#include "command.h"
#include "descriptors.h"

#include <stdio.h>
#include <string.h>

typedef enum { TAKES_NOTHING, TAKES_CHOICE, TAKES_PATH, TAKES_OTHER } value_kind;

static value_kind value_of(const flag *spec) {
    if (!spec->placeholder) return TAKES_NOTHING;
    if (strchr(spec->placeholder, '|')) return TAKES_CHOICE;
    return spec->kind == FLAG_TEXT ? TAKES_PATH : TAKES_OTHER;
}

/* "cpu cuda" for "cpu|cuda". */
static void print_choices(const flag *spec) {
    for (const char *next = spec->placeholder; *next; next++) putchar(*next == '|' ? ' ' : *next);
}

static const char group_doc[] = "Converts, examines or compresses a model file.";

static void print_command_names(void) {
    for (size_t i = 0; i < command_count; i++)
        if (!word_within_group(commands[i])) printf("%s ", commands[i]->name);
    fputs(MODEL_GROUP, stdout);
}

static bool takes_topic(const command *chosen) {
    return chosen == find_command("help");
}

static void print_topics(const json_t *catalog) {
    print_command_names();
    size_t index;
    const json_t *entry;
    json_array_foreach(catalog, index, entry) printf(" %s", text_of(entry, "name"));
}

/* For use between single quotes. Each of `special` gets a backslash. */
static void print_escaped(const char *text, const char *special) {
    for (; *text; text++) {
        if (strchr(special, *text)) putchar('\\');
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*text);
    }
}

static void print_bash_cases(const command *chosen, const json_t *catalog) {
    const flag *end = chosen->flags + chosen->flag_count;
    for (const flag *spec = chosen->flags; spec < end; spec++) {
        if (value_of(spec) == TAKES_NOTHING) continue;
        printf("    '%s --%s '*) ", chosen->name, spec->name);
        if (value_of(spec) == TAKES_CHOICE) {
            fputs("words='", stdout);
            print_choices(spec);
            putchar('\'');
        }
        puts(value_of(spec) == TAKES_PATH ? "return ;;" : " ;;");
    }
    printf("    '%s '*' -'*) words='--help", chosen->name);
    for (const flag *spec = chosen->flags; spec < end; spec++) printf(" --%s", spec->name);
    puts("' ;;");
    if (chosen->most_operands == 0) printf("    '%s '*) ;;\n", chosen->name);
    if (!takes_topic(chosen)) return;
    printf("    '%s '*) words='", chosen->name);
    print_topics(catalog);
    puts("' ;;");
}

static void print_bash(const json_t *catalog) {
    puts("_headrace() {\n"
         "    local command=${COMP_WORDS[1]} current=$2 previous=$3 words=\n"
         "    ((COMP_CWORD > 1)) || command=\n"
         "    [[ $command != " MODEL_GROUP " ]] || ((COMP_CWORD == 2)) || command+=\" ${COMP_WORDS[2]}\"\n"
         "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    case \"$command $previous ${current:0:1}\" in");
    fputs("    ' '*) words='--help --version ", stdout);
    print_command_names();
    puts("' ;;");
    fputs("    '" MODEL_GROUP " " MODEL_GROUP " '*) words='--help", stdout);
    for (size_t i = 0; i < command_count; i++)
        if (word_within_group(commands[i])) printf(" %s", word_within_group(commands[i]));
    puts("' ;;");
    for (size_t i = 0; i < command_count; i++) print_bash_cases(commands[i], catalog);
    puts("    *) return ;;\n"
         "    esac\n"
         "    compopt +o default\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
         "}\n"
         "complete -o default -F _headrace headrace");
}

static void print_zsh_flag(const flag *spec) {
    printf("        '--%s%s[", spec->name, spec->placeholder ? "=" : "");
    print_escaped(spec->doc, "\\[]:");
    putchar(']');
    if (spec->placeholder) {
        putchar(':');
        print_escaped(spec->placeholder, "\\:");
        fputs(value_of(spec) == TAKES_PATH ? ":_files" : ":", stdout);
    }
    if (value_of(spec) == TAKES_CHOICE) {
        putchar('(');
        print_choices(spec);
        putchar(')');
    }
    puts("' \\");
}

static void print_zsh_case(const command *chosen, const json_t *catalog) {
    printf("    '%s') _arguments --help \\\n", chosen->name);
    for (size_t i = 0; i < chosen->flag_count; i++) print_zsh_flag(&chosen->flags[i]);
    if (takes_topic(chosen)) {
        fputs("        ':name:(", stdout);
        print_topics(catalog);
        puts(")' ;;");
    } else {
        puts(chosen->most_operands > 0 ? "        '*:file:_files' ;;" : "        ;;");
    }
}

/* Offers the first words of commands, or those within the group; past that word, steps over it. */
static void print_zsh_word(bool is_within_group) {
    puts("    described=(");
    if (!is_within_group) printf("        '" MODEL_GROUP ":%s'\n", group_doc);
    for (size_t i = 0; i < command_count; i++) {
        const char *within = word_within_group(commands[i]);
        if (is_within_group != (within != NULL)) continue;
        printf("        '%s:", within ? within : commands[i]->name);
        print_escaped(commands[i]->doc, "\\");
        puts("'");
    }
    puts("    )\n"
         "    if ((CURRENT == 2)); then\n"
         "        _describe command described\n"
         "        return\n"
         "    fi\n"
         "    shift words\n"
         "    ((CURRENT--))\n"
         "    name+=${name:+ }$words[1]");
}

static void print_zsh(const json_t *catalog) {
    puts("#compdef headrace\n\n_headrace() {\n    local name=\n    local -a described");
    print_zsh_word(false);
    puts("    if [[ $name == " MODEL_GROUP " ]]; then");
    print_zsh_word(true);
    puts("    fi\n    case $name in");
    for (size_t i = 0; i < command_count; i++) print_zsh_case(commands[i], catalog);
    puts("    esac\n"
         "}\n\n"
         "# Loaded from $fpath, this file is the function; sourced, it defines it.\n"
         "if [[ $funcstack[1] == _headrace ]]; then _headrace \"$@\"; else compdef _headrace headrace; fi");
}

static void print_fish_doc(const char *doc) {
    fputs(" -d '", stdout);
    print_escaped(doc, "\\");
    puts("'");
}

static void print_fish_command(const command *chosen, const json_t *catalog) {
    const char *within = word_within_group(chosen);
    printf("complete -c headrace -n '__headrace_command_is%s' -f -a %s", within ? " " MODEL_GROUP : "",
           within ? within : chosen->name);
    print_fish_doc(chosen->doc);
    for (const flag *spec = chosen->flags; spec < chosen->flags + chosen->flag_count; spec++) {
        printf("complete -c headrace -n '__headrace_command_is %s' -l %s", chosen->name, spec->name);
        if (spec->placeholder) fputs(value_of(spec) == TAKES_PATH ? " -r" : " -x", stdout);
        if (value_of(spec) == TAKES_CHOICE) {
            fputs(" -a '", stdout);
            print_choices(spec);
            putchar('\'');
        }
        print_fish_doc(spec->doc);
    }
    if (chosen->most_operands == 0)
        printf("complete -c headrace -n '__headrace_command_is %s' -f\n", chosen->name);
    if (!takes_topic(chosen)) return;
    printf("complete -c headrace -n '__headrace_command_is %s' -f -a '", chosen->name);
    print_topics(catalog);
    puts("'");
}

static void print_fish(const json_t *catalog) {
    puts("function __headrace_command_is\n"
         "    set -l words (commandline -opc)\n"
         "    set -l name $words[2]\n"
         "    test \"$name\" = " MODEL_GROUP "; and set -a name $words[3]\n"
         "    test \"$name\" = \"$argv\"\n"
         "end\n"
         "complete -c headrace -l help\n"
         "complete -c headrace -n __headrace_command_is -l version");
    fputs("complete -c headrace -n __headrace_command_is -f -a " MODEL_GROUP, stdout);
    print_fish_doc(group_doc);
    for (size_t i = 0; i < command_count; i++) print_fish_command(commands[i], catalog);
}

hr_status print_completion(const char *shell, const json_t *catalog, hr_error *err) {
    if (strcmp(shell, "bash") == 0)
        print_bash(catalog);
    else if (strcmp(shell, "zsh") == 0)
        print_zsh(catalog);
    else if (strcmp(shell, "fish") == 0)
        print_fish(catalog);
    else
        return fail(err, HR_ERR_INVALID, "--completion takes bash, zsh or fish, not \"%s\"", shell);
    return HR_OK;
}
