/* CANN's reports, as its error manager words them, and whether each blames another rank. */
#include "bench/backends/hccl/cann.h"
#include "tests/unit/unit.h"

enum { STREAM_FAILED = 507048, HBM_ECC = 507054 };

static const char *report;

static const char *recent_report(void)
{
    return report;
}

static void only_a_wait_for_a_peer_is_induced(void **state)
{
    (void)state;
    static const struct {
        const char *report;
        bool induced;
    } rows[] = {
        {"EI0002: [PID: 41] 2025-01-01-10:00:00.123.456 The wait ran out.\n", true},
        {"[PID: 41] 2026-01-01-10:00:00.123.456 Communication_Error_Timeout(EI0002): It ran out.\n"
         "        Possible Cause: a peer\n",
         true},
        {"[PID: 41] 2026-01-01-10:00:00.123.456 Execution_Error(EI0012): A copy failed.\n", false},
        {"EI9999: Inner Error!\n", false},
        {NULL, false},
    };
    cann.aclGetRecentErrMsg = recent_report;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct error err;
        report = rows[i].report;
        cann_explain(STREAM_FAILED, "aclrtSynchronizeStream", &err);
        assert_int_equal(err.induced, rows[i].induced);
    }
}

static void a_memory_fault_is_named(void **state)
{
    (void)state;
    struct error err;
    cann.aclGetRecentErrMsg = recent_report;
    report = NULL;
    cann_explain(HBM_ECC, "aclrtSynchronizeStream", &err);
    assert_contains(err.text, "multi-bit ECC error (507054)");
    assert_false(err.induced);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_wait_for_a_peer_is_induced),
                                       cmocka_unit_test(a_memory_fault_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
