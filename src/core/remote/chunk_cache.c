#include "core/remote/chunk_cache.h"

#include "core/path.h"
#include "core/quantity.h"
#include "core/remote/aws_settings.h"
#include "core/remote/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    VERSION = 1,
    PAGE = 4096,
    STORED_PAGE = PAGE + sizeof(uint64_t), /* with its checksum */
    CHUNK_PAGES = HR_CHUNK_SIZE / PAGE,
    SLOT = CHUNK_PAGES * STORED_PAGE,
    BUCKET_ENTRIES = 16,
    SLOTS_A_BUCKET = 4,       /* so that a bucket hardly ever overflows */
    ROOM_A_SLOT = SLOT + 256, /* with its share of the directory */
    READS_TO_WARM_UP = 2048,
    LOCK_ATTEMPTS = 200,
};

static const uint64_t least_size = 4 << 20, largest_default = (uint64_t)256 << 30;
static const uint64_t most_slots = INT64_MAX / 2 / ROOM_A_SLOT; /* so that no offset overflows */
static const char magic[8] = "HRCHNK\r\n", size_variable[] = "HEADRACE_STORE_CACHE_SIZE";

/* The file's first page. The directory follows, and then the slots. */
typedef struct {
    char magic[8];
    uint64_t version, slots;
    uint64_t check; /* of `slots` */
    hr_chunk_place latest;
} file_head;

typedef struct {
    uint64_t name;
    hr_chunk_place place;
} entry;

struct hr_chunk_cache {
    hr_chunk_cache *next;
    int descriptor; /* never closed, since that would drop the process's claims */
    uint64_t slots, buckets;
    _Atomic hr_chunk_place latest; /* as last seen */
    atomic_int cold_reads_left;
    atomic_bool cannot_probe;
    char path[];
};

static hr_chunk_cache *open_caches; /* under HR_LOCK_CACHE */

static off_t bucket_offset(uint64_t bucket) {
    return (off_t)(PAGE + bucket * BUCKET_ENTRIES * sizeof(entry));
}

static off_t page_offset(const hr_chunk_cache *cache, hr_chunk_place place, size_t page) {
    return bucket_offset(cache->buckets) + (off_t)((place - 1) % cache->slots * SLOT + page * STORED_PAGE);
}

static hr_status fail_to_write(const char *path, hr_error *err) {
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    hr_error_set_errno(err, is_full ? "the disk of the cache %s is full" : "cannot write the cache %s", path);
    hr_error_append(err, "; move it with HEADRACE_STORE_CACHE%s",
                    is_full ? ", or lower HEADRACE_STORE_CACHE_SIZE" : "");
    return HR_ERR_STORE;
}

static bool write_fully(int descriptor, struct iovec *parts, int count, off_t offset) {
    while (count > 0) {
        ssize_t wrote = pwritev(descriptor, parts, count, offset);
        if (wrote < 0 && errno == EINTR) continue;
        if (wrote < 0) return false;
        offset += wrote;
        for (; count > 0 && (size_t)wrote >= parts->iov_len; count--) wrote -= (ssize_t)(parts++)->iov_len;
        if (count > 0)
            *parts = (struct iovec){(uint8_t *)parts->iov_base + wrote, parts->iov_len - (size_t)wrote};
    }
    return true;
}

static bool write_at(int descriptor, void *data, size_t size, off_t offset) {
    return write_fully(descriptor, &(struct iovec){data, size}, 1, offset);
}

hr_status hr_chunk_cache_folder(hr_arena *arena, const char **out, hr_error *err) {
    *out = hr_copy_variable(arena, "HEADRACE_STORE_CACHE");
    if (!*out) *out = hr_user_cache_path(arena, "store");
    if (!*out)
        return hr_fail(err, HR_ERR_STORE, "there is no folder for the cache; set HEADRACE_STORE_CACHE");
    if (hr_make_folders(*out, err) == HR_OK) return HR_OK;
    hr_error_append(err, "; move the cache with HEADRACE_STORE_CACHE");
    return HR_ERR_STORE;
}

/* 0 if the variable is not set. */
static hr_status wanted_slots(uint64_t *out, hr_error *err) {
    const char *text = getenv(size_variable);
    *out = 0;
    if (!text || !text[0]) return HR_OK;
    double size;
    if (!hr_parse_quantity(text, &size) || size < (double)least_size)
        return hr_fail(err, HR_ERR_INVALID, "%s must be a size of 4M or more, such as 200G, not \"%s\"",
                       size_variable, text);
    *out = ((uint64_t)size - PAGE) / ROOM_A_SLOT;
    return HR_OK;
}

static uint64_t default_slots(int folder) {
    struct statvfs disk;
    uint64_t half_of_free = fstatvfs(folder, &disk) == 0 ? disk.f_bavail * disk.f_frsize / 2 : 0;
    return HR_CLAMP(half_of_free, least_size, largest_default) / ROOM_A_SLOT;
}

static file_head new_head(uint64_t slots) {
    file_head head = {.version = VERSION, .slots = slots, .check = XXH3_64bits(&slots, sizeof slots)};
    memcpy(head.magic, magic, sizeof magic);
    return head;
}

/* A file of another version or size is replaced. Those who have it open go on with it. */
static bool open_or_replace(hr_chunk_cache *cache, int folder, uint64_t slots) {
    file_head head = {0};
    cache->descriptor = open(cache->path, O_RDWR | O_CLOEXEC);
    bool is_there = cache->descriptor >= 0 && pread(cache->descriptor, &head, sizeof head, 0) == sizeof head;
    file_head expected = new_head(slots ? slots : head.slots);
    bool is_possible = is_there && head.slots > 0 && head.slots <= most_slots;
    if (!is_possible || memcmp(&head, &expected, offsetof(file_head, latest)) != 0) {
        if (cache->descriptor >= 0) close(cache->descriptor);
        unlink(cache->path);
        head = new_head(slots ? slots : default_slots(folder));
        cache->descriptor = open(cache->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (cache->descriptor < 0 || !write_at(cache->descriptor, &head, sizeof head, 0)) return false;
    }
    cache->slots = head.slots;
    cache->buckets = HR_CEIL_DIV(head.slots, SLOTS_A_BUCKET);
    posix_fadvise(cache->descriptor, 0, 0, POSIX_FADV_RANDOM);
    return true;
}

static hr_status open_file(const char *folder_path, const char *path, hr_chunk_cache **out, hr_error *err) {
    uint64_t slots;
    HR_TRY(wanted_slots(&slots, err));
    hr_chunk_cache *cache = calloc(1, sizeof *cache + strlen(path) + 1);
    if (!cache) return hr_fail_memory(err);
    memcpy(cache->path, path, strlen(path) + 1);
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) flock(folder, LOCK_EX); /* ranks start together, and must end up with one file */
    hr_status status = open_or_replace(cache, folder, slots) ? HR_OK : fail_to_write(path, err);
    if (folder >= 0) close(folder);
    if (status == HR_OK) {
        cache->next = open_caches;
        *out = open_caches = cache;
        return HR_OK;
    }
    if (cache->descriptor >= 0) close(cache->descriptor);
    free(cache);
    return status;
}

hr_status hr_chunk_cache_open(hr_chunk_cache **out, hr_error *err) {
    hr_arena arena = {0};
    const char *folder;
    hr_status status = hr_chunk_cache_folder(&arena, &folder, err);
    const char *path = status == HR_OK ? hr_path_join(&arena, folder, "headrace.chunks") : NULL;
    if (path) {
        hr_remote_lock(HR_LOCK_CACHE);
        for (*out = open_caches; *out && strcmp((*out)->path, path) != 0;) *out = (*out)->next;
        if (!*out) status = open_file(folder, path, out, err);
        hr_remote_unlock(HR_LOCK_CACHE);
    }
    hr_arena_free(&arena);
    return status == HR_OK && !path ? hr_fail_memory(err) : status;
}

static hr_chunk_place read_latest(hr_chunk_cache *cache) {
    hr_chunk_place latest;
    if (pread(cache->descriptor, &latest, sizeof latest, offsetof(file_head, latest)) != sizeof latest)
        latest = 0;
    atomic_store(&cache->latest, latest);
    return latest;
}

static off_t read_bucket(const hr_chunk_cache *cache, hr_digest name, entry bucket[BUCKET_ENTRIES]) {
    off_t offset = bucket_offset(name.high % cache->buckets);
    size_t size = BUCKET_ENTRIES * sizeof *bucket;

    ssize_t result = pread(cache->descriptor, bucket, size, offset);
    size_t got = result > 0 ? (size_t)result : 0;
    memset((uint8_t *)bucket + got, 0, size - got);
    return offset;
}

bool hr_chunk_cache_may_hold(const hr_chunk_cache *cache, hr_chunk_place place) {
    return place != 0 && place + cache->slots > atomic_load_explicit(&cache->latest, memory_order_relaxed);
}

hr_chunk_place hr_chunk_cache_find(hr_chunk_cache *cache, hr_digest name) {
    entry bucket[BUCKET_ENTRIES];
    read_bucket(cache, name, bucket);
    for (const entry *found = bucket; found < bucket + BUCKET_ENTRIES; found++)
        if (found->name == name.low && read_latest(cache) - found->place < cache->slots) return found->place;
    return 0;
}

static uint64_t checksum_of(const void *page, hr_digest name, size_t number) {
    return XXH3_64bits(page, PAGE) ^ (name.high + number);
}

static bool read_parts(hr_chunk_cache *cache, const struct iovec *parts, size_t pages, off_t offset) {
    ssize_t size = (ssize_t)(pages * STORED_PAGE);
    if (!atomic_load_explicit(&cache->cannot_probe, memory_order_relaxed)) {
        ssize_t got = preadv2(cache->descriptor, parts, (int)(2 * pages), offset, RWF_NOWAIT);
        if (got < 0 && errno != EAGAIN) atomic_store(&cache->cannot_probe, true);
        int left = atomic_load_explicit(&cache->cold_reads_left, memory_order_relaxed);
        if (got < size || left > 0)
            atomic_store_explicit(&cache->cold_reads_left, got < size ? READS_TO_WARM_UP : left - 1,
                                  memory_order_relaxed);
        if (got == size) return true;
    }
    return preadv(cache->descriptor, parts, (int)(2 * pages), offset) == size;
}

/* Whole pages go straight to their place. Only the two at the edges are copied. */
bool hr_chunk_cache_read(hr_chunk_cache *cache, hr_chunk_place place, hr_digest name, hr_range range) {
    size_t end = range.offset + range.size, first = range.offset / PAGE,
           pages = HR_CEIL_DIV(end, PAGE) - first;
    assert(range.size > 0 && end <= HR_CHUNK_SIZE);
    struct iovec parts[2 * CHUNK_PAGES];
    uint64_t checksums[CHUNK_PAGES];
    uint8_t head[PAGE], tail[PAGE], *into = range.into;
    size_t lead = range.offset % PAGE, head_size = HR_MIN(range.size, PAGE - lead);
    for (size_t i = 0; i < pages; i++) {
        uint8_t *page = i == 0 ? head : i == pages - 1 ? tail : into + (i * PAGE - lead);
        parts[2 * i] = (struct iovec){page, PAGE};
        parts[2 * i + 1] = (struct iovec){&checksums[i], sizeof *checksums};
    }
    if (!read_parts(cache, parts, pages, page_offset(cache, place, first))) return false;
    for (size_t i = 0; i < pages; i++)
        if (checksums[i] != checksum_of(parts[2 * i].iov_base, name, first + i)) return false;
    memcpy(into, head + lead, head_size);
    size_t tail_start = (pages - 1) * PAGE - lead;
    if (pages > 1) memcpy(into + tail_start, tail, range.size - tail_start);
    return true;
}

void hr_chunk_cache_prefetch(hr_chunk_cache *cache, hr_chunk_place place, hr_range range) {
    if (atomic_load_explicit(&cache->cold_reads_left, memory_order_relaxed) == 0) return;
    off_t start = page_offset(cache, place, range.offset / PAGE);
    off_t end = page_offset(cache, place, HR_CEIL_DIV(range.offset + range.size, PAGE));
    posix_fadvise(cache->descriptor, start, end - start, POSIX_FADV_WILLNEED);
}

/* These locks belong to the process, so a child inherits none. False only if another process has it. */
static bool lock_byte(const hr_chunk_cache *cache, uint64_t byte, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)byte, .l_len = 1};
    return fcntl(cache->descriptor, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

/* A race costs only a download, so a process that was stopped while it held the lock is not waited for. */
static void lock_directory(const hr_chunk_cache *cache) {
    hr_remote_lock(HR_LOCK_CACHE);
    for (int i = 0; i < LOCK_ATTEMPTS && !lock_byte(cache, 0, F_WRLCK); i++) usleep(1000);
}

static bool unlock_directory(const hr_chunk_cache *cache, bool result) {
    int cause = errno;
    lock_byte(cache, 0, F_UNLCK);
    hr_remote_unlock(HR_LOCK_CACHE);
    errno = cause;
    return result;
}

static bool take_slot(hr_chunk_cache *cache, hr_chunk_place *out) {
    lock_directory(cache);
    *out = read_latest(cache) % INT64_MAX + 1; /* it may be damaged */
    return unlock_directory(cache,
                            write_at(cache->descriptor, out, sizeof *out, offsetof(file_head, latest)));
}

/* Takes the place of an entry of the same name, or else of the oldest. */
static bool enter(hr_chunk_cache *cache, hr_digest name, hr_chunk_place place) {
    entry bucket[BUCKET_ENTRIES];
    lock_directory(cache);
    off_t offset = read_bucket(cache, name, bucket);
    hr_chunk_place latest = read_latest(cache);
    size_t chosen = 0;
    for (size_t i = 1; i < BUCKET_ENTRIES && bucket[chosen].name != name.low; i++)
        if (bucket[i].name == name.low || latest - bucket[i].place > latest - bucket[chosen].place)
            chosen = i;
    bucket[chosen] = (entry){name.low, place};
    return unlock_directory(cache, write_at(cache->descriptor, bucket, sizeof bucket, offset));
}

hr_status hr_chunk_cache_write(hr_chunk_cache *cache, hr_digest name, hr_span chunk, hr_chunk_place *out,
                               hr_error *err) {
    struct iovec parts[2 * CHUNK_PAGES];
    uint64_t checksums[CHUNK_PAGES];
    uint8_t padded[PAGE] = {0};
    size_t pages = HR_CEIL_DIV(chunk.size, PAGE), whole_pages = chunk.size / PAGE;
    memcpy(padded, chunk.data + whole_pages * PAGE, chunk.size % PAGE);
    for (size_t i = 0; i < pages; i++) {
        void *page = i < whole_pages ? (void *)(chunk.data + i * PAGE) : padded;
        checksums[i] = checksum_of(page, name, i);
        parts[2 * i] = (struct iovec){page, PAGE};
        parts[2 * i + 1] = (struct iovec){&checksums[i], sizeof *checksums};
    }
    bool is_written = take_slot(cache, out) &&
                      write_fully(cache->descriptor, parts, (int)(2 * pages), page_offset(cache, *out, 0)) &&
                      enter(cache, name, *out);
    return is_written ? HR_OK : fail_to_write(cache->path, err);
}

static uint64_t claim_byte(hr_digest name) {
    return 1 + name.low / 4;
}

bool hr_chunk_cache_claim(hr_chunk_cache *cache, hr_digest name) {
    return lock_byte(cache, claim_byte(name), F_WRLCK);
}

void hr_chunk_cache_release(hr_chunk_cache *cache, hr_digest name) {
    lock_byte(cache, claim_byte(name), F_UNLCK);
}
