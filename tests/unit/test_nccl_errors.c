/* Which of NCCL's failures are another rank's doing, and which have a remedy. */
#include "tests/unit/unit.h"

#ifdef HAVE_NCCL
#include "bench/backends/nccl/libnccl.h"

static const char *warning;

static const char *last_error(ncclComm_t comm)
{
    (void)comm;
    return warning;
}

static const char *error_string(ncclResult_t result)
{
    return result == ncclRemoteError ? "remote" : "other";
}

static struct error explain(ncclResult_t result, const char *last_warning)
{
    struct error err;
    libnccl.GetLastError = last_error;
    libnccl.GetErrorString = error_string;
    warning = last_warning;
    assert_int_equal(libnccl_check(result, "ncclSend", &err), -1);
    return err;
}

static void a_lost_peer_is_induced(void **state)
{
    (void)state;
    assert_true(explain(ncclRemoteError, "").induced);
    assert_true(explain(ncclSystemError, "Connection closed by remote peer a<1>").induced);
    assert_true(explain(ncclSystemError, "recv failed : Connection reset by peer").induced);
    assert_false(explain(ncclSystemError, "ibv_reg_mr failed").induced);
    assert_false(explain(ncclInternalError, "").induced);
}

static void the_warning_is_given_only_where_there_is_one(void **state)
{
    (void)state;
    struct error err = explain(ncclRemoteError, "");
    assert_string_equal(err.text, "ncclSend: remote");
    err = explain(ncclSystemError, "100% full");
    assert_string_equal(err.text, "ncclSend: other; NCCL's last warning: 100% full");
}

static void a_long_warning_leaves_room_for_the_remedy(void **state)
{
    (void)state;
    char text[1024] = "Cuda failure 2 'out of memory'";
    memset(text + strlen(text), 'x', sizeof text - 1 - strlen(text));
    struct error err = explain(ncclUnhandledCudaError, text);
    assert_contains(err.text, "x; lower -e");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lost_peer_is_induced),
        cmocka_unit_test(the_warning_is_given_only_where_there_is_one),
        cmocka_unit_test(a_long_warning_leaves_room_for_the_remedy),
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
