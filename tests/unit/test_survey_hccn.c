/* An hccn_tool that never answers. test_hosts_ascend.py has those that do. */
#include <signal.h>
#include <sys/wait.h>

#include "bench/survey/hccn.h"
#include "proto/message.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/unit.h"

static void a_stuck_tool_is_killed_and_asked_no_more(void **state)
{
    (void)state;
    sandbox_file("usr/local/Ascend/driver/tools/hccn_tool", "#!/bin/sh\nexec sleep 30\n", 0755);
    json_t *npus = json_pack("[{s:i}, {s:i}]", "id", 0, "id", 1);
    hccn_survey(".", npus, 20 * MILLISECOND);
    for (size_t i = 0; i < json_array_size(npus); i++)
        assert_string_equal(message_text(json_array_get(npus, i), "error"), "no answer in time");
    int status, started = 0;
    for (; wait(&status) > 0; started++)
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    assert_int_equal(started, 2);
    json_decref(npus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_stuck_tool_is_killed_and_asked_no_more)};
    return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
