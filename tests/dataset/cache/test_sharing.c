/* One folder, used by several handles and processes. */
#include "dataset/cache/values.h"

#include <fcntl.h>
#include <lmdb.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 20000 };

/* True in the child, which must leave by _exit() or be killed. It does not outlive a test that hangs. */
static bool is_new_child(pid_t *child) {
    test_path("."); /* both must agree on the folder */
    *child = fork();
    if (*child < 0) ck_abort_msg("cannot fork");
    if (*child > 0) return false;
    signal(SIGALRM, SIG_DFL);
    alarm(100);
    return true;
}

static void assert_succeeds(pid_t child) {
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

static void kill_child(pid_t child) {
    int status;
    ck_assert_int_eq(kill(child, SIGKILL), 0);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void say_ready(const int pipe_ends[2]) {
    if (write(pipe_ends[1], "", 1) != 1) _exit(1);
}

static void await_ready(const int pipe_ends[2]) {
    char byte;
    close(pipe_ends[1]);
    ck_assert_int_eq(read(pipe_ends[0], &byte, 1), 1);
    close(pipe_ends[0]);
}

TEST(closing_one_handle_leaves_the_locks_of_another) {
    hr_cache *first = open_cache("cache", ample_budget());
    ck_assert_int_eq(symlink("cache", test_path("link")), 0);
    fill_cache("link", 10, SIZE);
    ck_assert_uint_eq(count_rows(first, 0, 10, SIZE), 10);
    pid_t child;
    if (is_new_child(&child)) {
        struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
        int descriptor = open(test_path("cache/headrace-cache.mdb-lock"), O_RDWR);
        _exit(fcntl(descriptor, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK);
    }
    assert_succeeds(child);
    hr_cache_close(first);
}

TEST(a_folder_may_be_removed_while_it_is_in_use) {
    fill_cache("cache", 10, SIZE);
    hr_cache *old = open_cache("cache", ample_budget());
    ck_assert_int_eq(unlink(database_path()), 0);
    fill_cache("cache", 5, SIZE);
    ck_assert_uint_eq(count_rows(old, 0, 10, SIZE), 10);
    hr_cache_close(old);
    ck_assert_uint_eq(count_rows_in("cache", 0, 10, SIZE), 5);
}

TEST(a_handle_from_before_a_fork_is_empty_in_the_child) {
    fill_cache("cache", 10, SIZE);
    hr_cache *cache = open_cache("cache", ample_budget());
    pid_t child;
    if (is_new_child(&child)) {
        put_rows(cache, 10, 20, SIZE);
        uint64_t found = count_rows(cache, 0, 20, SIZE);
        hr_cache_close(cache);
        _exit(found != 0 || count_rows_in("cache", 0, 20, SIZE) != 10);
    }
    assert_succeeds(child);
    ck_assert_uint_eq(count_rows(cache, 0, 20, SIZE), 10);
    hr_cache_close(cache);
}

/* With _i set, this process has the folder open throughout, and its map must follow the others' writes. */
LOOP_TEST(processes_fill_one_cache_together, 2) {
    enum { PROCESSES = 4, SHARE = 500, STEP = 50, ROWS = (PROCESSES + 1) * SHARE };
    hr_cache *cache = _i ? open_cache("cache", ample_budget()) : NULL;
    pid_t children[PROCESSES];
    for (uint64_t i = 0; i < PROCESSES; i++) {
        if (!is_new_child(&children[i])) continue;
        for (uint64_t row = i * SHARE; row < (i + 2) * SHARE; row += STEP) {
            hr_cache *own = open_cache("cache", ample_budget());
            if (count_rows(own, row, row + STEP, SIZE) < STEP) put_rows(own, row, row + STEP, SIZE);
            hr_cache_close(own);
        }
        _exit(test_notices()[0] != '\0');
    }
    for (size_t i = 0; i < PROCESSES; i++) assert_succeeds(children[i]);
    if (!cache) cache = open_cache("cache", ample_budget());
    ck_assert_uint_eq(count_rows(cache, 0, ROWS, SIZE), ROWS);
    hr_cache_close(cache);
    ck_assert_uint_lt(database_size(), (uint64_t)ROWS * SIZE * 11 / 10);
    ck_assert_str_eq(test_notices(), "");
}

/* With _i set, this process has the folder open throughout, so LMDB cannot simply reset its locks. */
LOOP_TEST(a_killed_writer_leaves_a_cache_that_works, 2) {
    enum { ROUNDS = 10, BEFORE_READY = 30, CHECKED = 300 };
    hr_budget budget = {.limit = 2 << 20};
    hr_cache *bystander = _i ? open_cache("cache", ample_budget()) : NULL;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t first = round << 32;
        int pipe_ends[2];
        ck_assert_int_eq(pipe(pipe_ends), 0);
        pid_t child;
        if (is_new_child(&child)) {
            hr_cache *cache = open_cache("cache", &budget);
            put_rows(cache, first, first + BEFORE_READY, SIZE);
            say_ready(pipe_ends);
            put_rows(cache, first + BEFORE_READY, first + 5000, SIZE);
            for (;;) pause();
        }
        await_ready(pipe_ends);
        usleep((useconds_t)round * 700);
        kill_child(child);

        hr_cache *cache = open_cache("cache", &budget);
        ck_assert_uint_ge(count_rows(cache, first, first + CHECKED, SIZE), BEFORE_READY / 2);
        put_rows(cache, first, first + CHECKED, SIZE);
        hr_cache_close(cache);
        ck_assert_uint_eq(count_rows_in("cache", first, first + CHECKED, SIZE), CHECKED);
    }
    hr_cache_close(bystander);
    ck_assert_str_eq(test_notices(), "");
}

static void hold_transaction(unsigned flags, const int pipe_ends[2]) {
    MDB_env *env;
    MDB_txn *transaction;
    if (mdb_env_create(&env) != 0 || mdb_env_open(env, database_path(), MDB_NOSUBDIR | MDB_NOTLS, 0666) != 0)
        _exit(1);
    if (mdb_txn_begin(env, NULL, flags, &transaction) != 0) _exit(1);
    say_ready(pipe_ends);
    for (;;) pause();
}

LOOP_TEST(the_transaction_of_a_killed_process_holds_nothing_back, 2) {
    hr_cache *bystander = open_cache("cache", ample_budget());
    int pipe_ends[2];
    ck_assert_int_eq(pipe(pipe_ends), 0);
    pid_t child;
    if (is_new_child(&child)) hold_transaction(_i ? MDB_RDONLY : 0, pipe_ends);
    await_ready(pipe_ends);
    kill_child(child);
    /* Each round replaces a value. Its pages are reused only if the dead reader has been cleared. */
    for (size_t round = 0; round < 40; round++) fill_cache("cache", 1, 100000 + round);
    ck_assert_uint_eq(count_rows(bystander, 0, 1, 100039), 1);
    ck_assert_uint_lt(database_size(), 10 * 100000);
    hr_cache_close(bystander);
}
