#include "ops/cuda/choices.h"

#include "core/common.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

static const char FIRST_LINE[] = "headrace cuda choices 1\n";

enum { LONGEST_LINE = 1024 };

static bool find_path(char path[PATH_MAX]) {
    const char *chosen = getenv("HEADRACE_CUDA_CHOICES"), *cache = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    int length = 0;
    if (chosen)
        length = snprintf(path, PATH_MAX, "%s", chosen);
    else if (cache && cache[0])
        length = snprintf(path, PATH_MAX, "%s/headrace/cuda-choices-1.txt", cache);
    else if (home && home[0])
        length = snprintf(path, PATH_MAX, "%s/.cache/headrace/cuda-choices-1.txt", home);
    return length > 0 && length < PATH_MAX;
}

static bool is_ours(FILE *file) {
    char line[sizeof FIRST_LINE];
    return fgets(line, sizeof line, file) && strcmp(line, FIRST_LINE) == 0;
}

int hr_recall_choice(const char *key) {
    char path[PATH_MAX], line[LONGEST_LINE];
    FILE *file = find_path(path) ? fopen(path, "re") : NULL;
    if (!file) return -1;
    int found = -1;
    size_t length = strlen(key);
    for (bool is_readable = is_ours(file); is_readable && fgets(line, sizeof line, file);) {
        if (strncmp(line, key, length) != 0 || line[length] != '\t') continue;
        char *digits = line + length + 1, *end;
        long choice = strtol(digits, &end, 10);
        if (end > digits && *end == '\n' && choice >= 0 && choice <= INT_MAX) found = (int)choice;
    }
    fclose(file);
    return found;
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

void hr_remember_choice(const char *key, int choice) {
    char path[PATH_MAX];
    if (!find_path(path)) return;
    make_folders(path);
    FILE *file = fopen(path, "a+e");
    if (!file) return;
    flock(fileno(file), LOCK_EX); /* the ranks of a run tune at the same time */
    bool is_known = is_ours(file);
    bool is_new = fseek(file, 0, SEEK_END) == 0 && ftell(file) == 0;
    if (is_new || is_known) fprintf(file, "%s%s\t%d\n", is_new ? FIRST_LINE : "", key, choice);
    fclose(file);
}
