/* Statuses, errors, named arguments and the observer: what every other header builds on. */
#ifndef HEADRACE_BASE_H
#define HEADRACE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HR_API __attribute__((visibility("default")))
#define HR_MUST_USE __attribute__((warn_unused_result))

#ifdef __cplusplus
extern "C" {
#endif

/* The values are pinned. */
typedef enum {
    HR_OK = 0,
    HR_ERR_INVALID = 1,     /* a wrong argument, pipeline or recipe */
    HR_ERR_IO = 2,          /* the system refused a read or a write */
    HR_ERR_CORRUPT = 3,     /* the bytes are not what their format requires */
    HR_ERR_TYPE = 4,        /* a value has the wrong type, shape or range for what is asked of it */
    HR_ERR_UNSUPPORTED = 5, /* valid input that Headrace does not handle */
    HR_ERR_MEMORY = 6,
    HR_ERR_CANCELLED = 7,
    HR_ERR_EXISTS = 8, /* the output is already there */
    HR_ERR_STORE = 9,  /* an object store or its cache failed; never taken for a bad row */
} hr_status;

/* Owned by the caller. Wherever a function takes one, NULL is allowed. */
typedef struct {
    char message[1024];
} hr_error;

/* "MAJOR.MINOR.PATCH" of the library that is running. */
HR_API const char *hr_version(void);

/* Frees a string that the library returned. NULL is allowed. */
HR_API void hr_free(void *memory);

typedef enum {
    HR_ARG_BOOL = 1,
    HR_ARG_INT = 2,
    HR_ARG_NUMBER = 3,
    HR_ARG_TEXT = 4,
    HR_ARG_NUMBERS = 5,
    HR_ARG_TEXTS = 6,
    HR_ARG_JSON = 7,
} hr_arg_kind;

/* One named argument; make it with the functions below. A list of them ends with a NULL name, and a NULL
 * list is empty. The names are those of pipeline files. The callee copies what it keeps. */
typedef struct {
    const char *name;
    hr_arg_kind kind;
    int64_t integer; /* also a bool, or the length of a list */
    double number;
    const void *pointer;
} hr_arg;

static inline hr_arg hr_bool(const char *name, bool value) {
    hr_arg arg = {name, HR_ARG_BOOL, value, 0, NULL};
    return arg;
}

static inline hr_arg hr_int(const char *name, int64_t value) {
    hr_arg arg = {name, HR_ARG_INT, value, 0, NULL};
    return arg;
}

static inline hr_arg hr_number(const char *name, double value) {
    hr_arg arg = {name, HR_ARG_NUMBER, 0, value, NULL};
    return arg;
}

/* A NULL value leaves the argument at its default. */
static inline hr_arg hr_text(const char *name, const char *value) {
    hr_arg arg = {name, HR_ARG_TEXT, 0, 0, value};
    return arg;
}

/* Also serves a list of whole numbers. */
static inline hr_arg hr_numbers(const char *name, const double *values, size_t count) {
    hr_arg arg = {name, HR_ARG_NUMBERS, (int64_t)count, 0, values};
    return arg;
}

static inline hr_arg hr_texts(const char *name, const char *const *values, size_t count) {
    hr_arg arg = {name, HR_ARG_TEXTS, (int64_t)count, 0, values};
    return arg;
}

/* For what the others cannot say, such as a list of transforms: the value as a pipeline file has it. */
static inline hr_arg hr_json(const char *name, const char *value) {
    hr_arg arg = {name, HR_ARG_JSON, 0, 0, value};
    return arg;
}

/* A list in place: HR_ARGS(hr_int("size", 64), hr_bool("drop_remainder", true)). In C it lives to the end of
 * the block. In C++ it is a temporary: pass it straight to a function, or keep it in an `auto` variable. */
#ifndef __cplusplus
#define HR_ARGS(...) ((const hr_arg[]){__VA_ARGS__, hr_int(NULL, 0)})
#else
extern "C++" {
template <size_t count> struct hr_arg_list {
    hr_arg items[count];
    operator const hr_arg *() const {
        return items;
    }
};

template <typename... Args> hr_arg_list<sizeof...(Args)> hr_make_arg_list(Args... args) {
    return {{args...}};
}
}
#define HR_ARGS(...) hr_make_arg_list(__VA_ARGS__, hr_int(nullptr, 0))
#endif

/* How the library, which never prints, tells you things. Either function may be NULL. */
typedef struct {
    /* Something that a person should know but that stops nothing. May be called from any thread. */
    void (*notice)(void *context, const char *message);
    /* Called often, on the thread that started long work. Return false to cancel the work. `total` is
     * HR_UNKNOWN if it is not known, and 0 if there is only waiting to report. */
    bool (*progress)(void *context, const char *task, uint64_t done, uint64_t total);
    void *context;
} hr_observer;

#ifdef __cplusplus
}
#endif
#endif
