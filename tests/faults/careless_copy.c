/* careless_copy FROM TO FLAW: copies a small file, with one flaw for the sweeps to find, or with "none". */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROOM = 4096 };

static const char *flaw;

static bool has(const char *name) {
    return strcmp(flaw, name) == 0;
}

static bool read_file(const char *path, char *into, ssize_t *size) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) return false;
    *size = read(descriptor, into, ROOM);
    if (*size >= 0 || !has("keeps_a_file_open")) close(descriptor);
    return *size >= 0;
}

static bool write_file(const char *path, const char *data, ssize_t size) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (descriptor < 0) return false;
    ssize_t wrote = 0;
    for (ssize_t done = 0; wrote >= 0 && done < size; done += wrote) {
        wrote = write(descriptor, data + done, (size_t)(size - done));
        if (has("trusts_one_write")) break;
    }
    return close(descriptor) == 0 && wrote >= 0;
}

static bool copy(const char *from, const char *to) {
    char *data = malloc(ROOM);
    if (!data && !has("trusts_malloc")) return false;
    data[0] = 0; /* NOLINT(clang-analyzer-core.NullDereference) */
    char *hidden = malloc(ROOM);
    if (!hidden && has("leaks")) data = NULL;
    if (hidden) snprintf(hidden, ROOM, has("writes_in_place") ? "%s" : "%s.partial", to); /* NOLINT */
    ssize_t size;
    bool is_done =
        hidden && read_file(from, data, &size) && write_file(hidden, data, size) && rename(hidden, to) == 0;
    free(hidden);
    free(data);
    return is_done;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    flaw = argv[3];
    if (copy(argv[1], argv[2])) return 0;
    fprintf(stderr, "careless_copy: error: %s\n", has("hides_the_cause") ? "failed" : strerror(errno));
    return 1;
}
