#include "ops/cpu/blas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static __typeof__(cblas_sgemm) *sgemm; /* NULL if loading failed */
static hr_error failure;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char preferred[PATH_MAX] = "libopenblas.so.0"; /* guarded by `lock` */

hr_status hr_blas_prefer(const char *path, hr_error *err) {
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof preferred)
        return hr_fail(err, HR_ERR_INVALID, "the path of OpenBLAS is empty or too long");
    pthread_mutex_lock(&lock);
    memcpy(preferred, path, length + 1);
    pthread_mutex_unlock(&lock);
    return HR_OK;
}

/* The scipy-openblas32 package puts "scipy_" before each name. */
#define FIND(library, name) find_either(library, name, "scipy_" name)

static void *find_either(void *library, const char *name, const char *other_name) {
    void *function = dlsym(library, other_name);
    return function ? function : dlsym(library, name);
}

static void load(void) {
    const char *chosen = secure_getenv("HEADRACE_OPENBLAS");
    char fallback[sizeof preferred];
    pthread_mutex_lock(&lock);
    memcpy(fallback, preferred, sizeof fallback);
    pthread_mutex_unlock(&lock);
    const char *name = chosen && *chosen ? chosen : fallback;
    void *in_use = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    void *library = in_use ? in_use : dlopen(name, RTLD_NOW);
    void (*set_threads)(int) = library ? FIND(library, "openblas_set_num_threads") : NULL;
    sgemm = set_threads ? FIND(library, "cblas_sgemm") : NULL;
    if (!sgemm) {
        hr_error_set(&failure,
                     "cannot load OpenBLAS (on Debian, install libopenblas0; with pip, headrace[train]): %s",
                     dlerror());
        return;
    }
    /* Our own pool spreads the work. The threads that OpenBLAS starts as it loads would only spin beside it,
     * so they are ended, unless another part of the program may be using them. */
    set_threads(1);
    int (*end_threads)(void) = dlsym(library, "blas_thread_shutdown_");
    if (end_threads && !in_use) end_threads();
}

hr_status hr_blas_load(hr_error *err) {
    pthread_once(&once, load);
    return sgemm ? HR_OK : hr_fail(err, HR_ERR_UNSUPPORTED, "%s", failure.message);
}

static CBLAS_TRANSPOSE transposition(const hr_blas_factor *factor) {
    return factor->transposed ? CblasTrans : CblasNoTrans;
}

void hr_blas_multiply(const hr_blas_product *product) {
    const hr_blas_factor *a = &product->a, *b = &product->b;
    sgemm(CblasRowMajor, transposition(a), transposition(b), product->rows, product->columns, product->depth,
          1, a->data, a->stride, b->data, b->stride, 0, product->out, product->out_stride);
}
