/* What the process holds. */
#include "soak.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long count_entries(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) give_up("cannot list %s", path);
    long count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static long resident_bytes(void) {
    FILE *file = fopen("/proc/self/status", "r");
    if (!file) give_up("cannot read /proc/self/status");
    char line[256];
    long kibibytes = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            kibibytes = strtol(line + strlen("VmRSS:"), NULL, 10);
    fclose(file);
    return kibibytes * 1024;
}

footprint measure_footprint(void) {
    struct mallinfo2 heap = mallinfo2();
    return (footprint){count_entries("/proc/self/task"), count_entries("/proc/self/fd"),
                       (long)(heap.uordblks + heap.hblkhd), resident_bytes()};
}
