/* The real libnccl, for what works without a GPU. Each test skips where there is none. */
#include "tests/unit/unit.h"

#ifdef HAVE_NCCL
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/backends/nccl/gpu.h"

static void load_or_skip(void)
{
    struct error err;
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_RAS_ENABLE", "0", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1); /* the same outcome on a host that has a GPU */
    unsetenv("NCCL_COMM_ID");
    unsetenv("NCCL_COMM_BLOCKING");
    if (!dlopen("libnccl.so.2", RTLD_LAZY))
        skip();
    if (libnccl_load(&err))
        fail_msg("%s", err.text);
}

static void has_every_call_that_its_version_promises(void **state)
{
    (void)state;
    load_or_skip();
    print_message("NCCL %d from %s\n", libnccl.version, libnccl.path);
    struct stat file;
    assert_int_equal(lstat(libnccl.path, &file), 0);
    assert_true(S_ISREG(file.st_mode));

    /* Both ways: a first version that we put too late would leave a call unused. */
    assert_ptr_equal(libnccl.AllReduce, dlsym(RTLD_DEFAULT, "ncclAllReduce"));
    assert_ptr_equal(libnccl.CommInitRankScalable, dlsym(RTLD_DEFAULT, "ncclCommInitRankScalable"));
    assert_ptr_equal(libnccl.CommWindowRegister, dlsym(RTLD_DEFAULT, "ncclCommWindowRegister"));
    assert_ptr_equal(libnccl.CommWindowDeregister, dlsym(RTLD_DEFAULT, "ncclCommWindowDeregister"));
    assert_ptr_equal(libnccl.AlltoAll, dlsym(RTLD_DEFAULT, "ncclAlltoAll"));
    assert_ptr_equal(libnccl.Gather, dlsym(RTLD_DEFAULT, "ncclGather"));
    assert_ptr_equal(libnccl.Scatter, dlsym(RTLD_DEFAULT, "ncclScatter"));
}

static void makes_a_new_id_each_time(void **state)
{
    (void)state;
    load_or_skip();
    struct backend_id first, second;
    struct error err;
    assert_int_equal(backend_nccl.make_id(&first, &err), 0);
    assert_int_equal(backend_nccl.make_id(&second, &err), 0);
    assert_int_equal(first.length, 128);
    assert_memory_not_equal(first.bytes, second.bytes, first.length);
}

static bool refuses_configuration(const char *text)
{
    char path[32];
    int file = memfd_create("nccl.conf", 0);
    dprintf(file, "%s\n", text);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    setenv("NCCL_CONF_FILE", path, 1);
    struct backend_id id;
    struct backend_group group = {.ids = &id, .id_count = 1, .ranks = 1};
    struct error err;
    return backend_nccl.make_id(&id, &err) == 0 && backend_nccl.connect(&group, &err) &&
           strstr(err.text, "NCCL_COMM_BLOCKING=0");
}

/* NCCL reads the file once a process: so in a child, and before any test has made an id. */
static void refuses_nonblocking_mode_set_in_a_file(void **state)
{
    (void)state;
    load_or_skip();
    if (libnccl.version < 22300) /* no NCCL_CONF_FILE */
        skip();
    pid_t child = fork();
    if (child == 0)
        _exit(!refuses_configuration("NCCL_COMM_BLOCKING=0"));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void says_why_it_cannot_connect(void **state)
{
    (void)state;
    load_or_skip();
    struct backend_id id;
    struct backend_group group = {.ids = &id, .id_count = 1, .ranks = 1};
    struct error err;
    gpu.method = method_defaults;
    assert_int_equal(backend_nccl.make_id(&id, &err), 0);
    assert_int_equal(backend_nccl.connect(&group, &err), -1);
    print_message("%s\n", err.text);
    assert_contains(err.text, "ncclCommInitRankConfig: unhandled cuda error");
    assert_contains(err.text, "NCCL's last warning: Cuda failure");
    assert_false(err.induced);
}

static void unset_config_is_the_headers(void **state)
{
    (void)state;
    ncclConfig_t theirs = NCCL_CONFIG_INITIALIZER;
    const struct libnccl_config *ours = &libnccl_config_unset;
    assert_int_equal(ours->magic, theirs.magic);
    /* The header's last four bytes may be padding. */
    size_t from = offsetof(ncclConfig_t, blocking), to = MIN(sizeof theirs - 4, sizeof *ours);
    assert_memory_equal((const char *)ours + from, (const char *)&theirs + from, to - from);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(has_every_call_that_its_version_promises),
        cmocka_unit_test(refuses_nonblocking_mode_set_in_a_file),
        cmocka_unit_test(makes_a_new_id_each_time),
        cmocka_unit_test(says_why_it_cannot_connect),
        cmocka_unit_test(unset_config_is_the_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void)
{
    print_message("skipped: built without the nccl backend\n");
    return 0;
}
#endif
