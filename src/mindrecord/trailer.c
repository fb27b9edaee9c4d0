#include "mindrecord/trailer.h"

#include <string.h>

static bool ends_with(hr_file *file, const char *mark) {
    char tail[16];
    size_t length = strlen(mark);
    if (hr_file_size(file) < length) return false;
    if (hr_file_read(file, hr_file_size(file) - length, length, tail, NULL) != HR_OK) return false;
    return memcmp(tail, mark, length) == 0;
}

bool hr_trailer_says_encrypted(hr_file *file) {
    static const char *const endings[] = {"AES-GCMENCRYPT", "AES-CBCENCRYPT", "SM4-CBCENCRYPT",
                                          "UDF-ENCENCRYPT"};
    for (size_t i = 0; i < HR_COUNTOF(endings); i++)
        if (ends_with(file, endings[i])) return true;
    return false;
}

hr_status hr_trailer_is_imitated(const char *path, bool *imitated, uint64_t *size, hr_error *err) {
    hr_file *file;
    HR_TRY(hr_file_open(path, &file, err));
    char tail[8] = "";
    *size = hr_file_size(file);
    size_t length = HR_MIN(*size, sizeof tail - 1);
    hr_status status = hr_file_read(file, *size - length, length, tail + sizeof tail - 1 - length, err);
    *imitated =
        strcmp(tail, "ENCRYPT") == 0 || strcmp(tail + strlen("ENCRYPT") - strlen("HASH"), "HASH") == 0;
    hr_file_close(file);
    return status;
}
