/* NumPy's .npz: a ZIP file with a .npy file for each array. */
#include "core/file.h"
#include "core/gzip.h"
#include "core/library.h"
#include "core/npy.h"
#include "core/path.h"
#include "engine/graph/formats/weight_files.h"

#include <zip.h>

enum { COPY_SIZE = 1 << 16 };

static const char suffix[] = ".npy";

/* clang-format off */
#define ZIP_FUNCTIONS(X) \
    X(zip_open) X(zip_discard) X(zip_close) X(zip_strerror) X(zip_get_num_entries) X(zip_stat_index) \
    X(zip_fopen_index) X(zip_fread) X(zip_fclose) X(zip_file_strerror) X(zip_open_from_source) \
    X(zip_source_buffer_create) X(zip_source_free) X(zip_source_keep) X(zip_source_open) X(zip_source_read) \
    X(zip_file_add) X(zip_set_file_compression) X(zip_file_set_mtime)
#define AS_MEMBER(name) __typeof__(name) *(name);
#define AS_SYMBOL(name) HR_SYMBOL(zip, name),
static struct { ZIP_FUNCTIONS(AS_MEMBER) } zip;
static const hr_symbol symbols[] = {ZIP_FUNCTIONS(AS_SYMBOL)};
/* clang-format on */

/* Debian 12 numbers the library one lower than others do. */
static hr_status load_libzip(hr_error *err) {
    static hr_library debian = {"libzip.so.4", "libzip4", symbols, HR_COUNTOF(symbols), false};
    static hr_library others = {"libzip.so.5", "libzip4", symbols, HR_COUNTOF(symbols), false};
    return hr_library_load(&debian, err) == HR_OK ? HR_OK : hr_library_load(&others, NULL);
}

typedef struct {
    zip_t *archive;
    uint64_t unclaimed; /* of the file's bytes, so that members cannot share them */
    hr_arena *arena, scratch;
} reader;

/* Asks for one byte more, since only the end of a member has its checksum checked. */
static hr_status unpack(reader *r, const zip_stat_t *member, hr_span *out, hr_error *err) {
    hr_arena_reset(&r->scratch);
    uint8_t *bytes = hr_arena_alloc(&r->scratch, member->size + 1);
    if (!bytes) return hr_fail_memory(err);
    zip_file_t *file = zip.zip_fopen_index(r->archive, member->index, 0);
    if (!file) return hr_fail(err, HR_ERR_CORRUPT, "%s", zip.zip_strerror(r->archive));
    uint64_t size = 0;
    zip_int64_t got = 1;
    while (size <= member->size && (got = zip.zip_fread(file, bytes + size, member->size + 1 - size)) > 0)
        size += (uint64_t)got;
    if (got < 0) hr_error_set(err, "%s", zip.zip_file_strerror(file));
    zip.zip_fclose(file);
    if (got < 0) return HR_ERR_CORRUPT;
    *out = (hr_span){bytes, size};
    return size == member->size ? HR_OK
                                : hr_fail(err, HR_ERR_CORRUPT, "it is not of the size that is listed");
}

static hr_status read_member(reader *r, const zip_stat_t *member, hr_named_tensor *out, hr_error *err) {
    if (!hr_path_has_suffix(member->name, suffix))
        return hr_fail(err, HR_ERR_UNSUPPORTED, "not a .npy file%s",
                       hr_path_has_suffix(member->name, ".pkl") ? "; save PyTorch's weights as safetensors"
                                                                : "");
    if (member->comp_method != ZIP_CM_STORE && member->comp_method != ZIP_CM_DEFLATE)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "it is neither stored nor deflated");
    uint64_t growth = member->comp_method == ZIP_CM_STORE ? 1 : HR_DEFLATE_BEST_RATIO;
    if (member->comp_size > r->unclaimed || member->size / growth > member->comp_size)
        return hr_fail(err, HR_ERR_CORRUPT, "the file is too short for its %" PRIu64 " bytes", member->size);
    r->unclaimed -= member->comp_size;
    hr_span bytes;
    HR_TRY(unpack(r, member, &bytes, err));
    out->name = hr_arena_printf(r->arena, "%.*s", (int)(strlen(member->name) - strlen(suffix)), member->name);
    return out->name ? hr_npy_read_any(bytes, r->arena, &out->tensor, err) : hr_fail_memory(err);
}

static hr_status read_members(reader *r, hr_safetensors *out, hr_error *err) {
    size_t count = (size_t)zip.zip_get_num_entries(r->archive, 0);
    hr_named_tensor *tensors = hr_arena_array(r->arena, count, sizeof *tensors);
    if (!tensors) return hr_fail_memory(err);
    *out = (hr_safetensors){.tensors = tensors, .tensor_count = count};
    for (size_t i = 0; i < count; i++) {
        zip_stat_t member;
        if (zip.zip_stat_index(r->archive, i, 0, &member) != 0)
            return hr_fail(err, HR_ERR_CORRUPT, "%s", zip.zip_strerror(r->archive));
        hr_status status = read_member(r, &member, &tensors[i], err);
        if (status != HR_OK) hr_error_prefix(err, "%s", member.name);
        HR_TRY(status);
    }
    return HR_OK;
}

hr_status hr_npz_read(const char *path, hr_arena *arena, hr_safetensors *out, hr_error *err) {
    hr_file *file;
    HR_TRY(hr_file_open(path, &file, err));
    reader r = {.unclaimed = hr_file_size(file), .arena = arena};
    hr_file_close(file);
    HR_TRY(load_libzip(err));
    int code = 0;
    r.archive = r.unclaimed ? zip.zip_open(path, ZIP_RDONLY, &code) : NULL;
    if (code == ZIP_ER_MEMORY) return hr_fail_memory(err);
    if (!r.archive)
        return hr_fail(err, HR_ERR_CORRUPT,
                       "%s: its ZIP directory is missing or damaged; the file may be cut off", path);
    hr_status status = read_members(&r, out, err);
    if (status != HR_OK) hr_error_prefix(err, "%s", path);
    zip.zip_discard(r.archive);
    hr_arena_free(&r.scratch);
    return status;
}

static hr_status add_member(zip_t *archive, const hr_named_tensor *array, hr_arena *names, hr_error *err) {
    if (array->tensor.dtype == HR_BF16)
        return hr_fail(err, HR_ERR_UNSUPPORTED, "\"%s\" is bfloat16, which .npz cannot hold", array->name);
    hr_buffer bytes = {0};
    hr_npy_write(&array->tensor, &bytes);
    const char *name = hr_arena_printf(names, "%s%s", array->name, suffix);
    zip_source_t *source =
        name && !bytes.failed ? zip.zip_source_buffer_create(bytes.data, bytes.size, true, NULL) : NULL;
    if (!source) {
        hr_buffer_free(&bytes);
        return hr_fail_memory(err);
    }
    zip_int64_t index = zip.zip_file_add(archive, name, source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip.zip_source_free(source);
    const time_t fixed_date = 946728000; /* so that equal weights give equal files */
    if (index >= 0 && zip.zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
        zip.zip_file_set_mtime(archive, (zip_uint64_t)index, fixed_date, 0) == 0)
        return HR_OK;
    return hr_fail(err, HR_ERR_IO, "%s: %s", name, zip.zip_strerror(archive));
}

static hr_status pack(const hr_safetensors *contents, zip_source_t *memory, hr_error *err) {
    zip_t *archive = zip.zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    if (!archive) return hr_fail_memory(err);
    zip.zip_source_keep(memory);
    hr_arena names = {0};
    hr_status status = HR_OK;
    for (size_t i = 0; status == HR_OK && i < contents->tensor_count; i++)
        status = add_member(archive, &contents->tensors[i], &names, err);
    if (status == HR_OK && zip.zip_close(archive) != 0)
        status = hr_fail(err, HR_ERR_IO, "%s", zip.zip_strerror(archive));
    if (status != HR_OK) zip.zip_discard(archive);
    hr_arena_free(&names);
    return status;
}

static hr_status copy_out(zip_source_t *memory, hr_staged_file *file, hr_error *err) {
    uint8_t part[COPY_SIZE];
    zip_int64_t got = zip.zip_source_open(memory);
    for (uint64_t offset = 0; got >= 0 && (got = zip.zip_source_read(memory, part, sizeof part)) > 0;
         offset += (uint64_t)got)
        HR_TRY(hr_staged_write(file, offset, part, (size_t)got, err));
    return got < 0 ? hr_fail_memory(err) : HR_OK;
}

/* In memory, because libzip would put a file of its own in the staged one's place. */
hr_status hr_npz_write(const hr_safetensors *contents, hr_staged_file *file, hr_error *err) {
    if (contents->tensor_count == 0) return hr_fail(err, HR_ERR_INVALID, "there are no arrays to save");
    HR_TRY(load_libzip(err));
    zip_source_t *memory = zip.zip_source_buffer_create(NULL, 0, false, NULL);
    if (!memory) return hr_fail_memory(err);
    hr_status status = pack(contents, memory, err);
    if (status == HR_OK) status = copy_out(memory, file, err);
    zip.zip_source_free(memory);
    return status;
}
