/* Binding to the CPUs that sysfs names. */
#include "tests/unit/unit.h"

#ifdef HAVE_NCCL
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/affinity.h"

static cpu_set_t original;
static int lowest, highest;

static int restore(void **state)
{
    (void)state;
    return sched_setaffinity(0, sizeof original, &original);
}

/* Narrows to the list that a printf format gives. */
#define narrow(fewest, ...)                                                                        \
    ({                                                                                             \
        char path[32];                                                                             \
        int file = memfd_create("local_cpulist", 0);                                               \
        dprintf(file, __VA_ARGS__);                                                                \
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);                                     \
        bool narrowed = affinity_narrow(path, fewest);                                             \
        close(file);                                                                               \
        narrowed;                                                                                  \
    })

static void assert_runs_on(int count, int one_of_them)
{
    cpu_set_t now;
    assert_int_equal(sched_getaffinity(0, sizeof now, &now), 0);
    assert_int_equal(CPU_COUNT(&now), count);
    assert_true(CPU_ISSET(one_of_them, &now));
}

static void keeps_all_near_cpus_and_no_others(void **state)
{
    (void)state;
    assert_true(narrow(1, "%d-%d,4000-4100\n", lowest, highest));
    assert_runs_on(CPU_COUNT(&original), lowest);
    assert_true(narrow(1, "4000-4100,%d\n", highest));
    assert_runs_on(1, highest);
}

static void never_widens(void **state)
{
    (void)state;
    assert_true(narrow(1, "%d\n", highest));
    assert_true(narrow(1, "0-8191\n"));
    assert_runs_on(1, highest);
}

static void leaves_things_alone_when_it_cannot_help(void **state)
{
    (void)state;
    assert_false(narrow(2, "%d\n", highest));
    assert_false(narrow(1, "4000-4100\n"));
    assert_false(affinity_narrow("/nonexistent/local_cpulist", 1));
    static const char *const tails[] = {"-", ",", ",x", "-99999999999999999999", ",9-3", " x"};
    for (size_t i = 0; i < sizeof tails / sizeof *tails; i++)
        assert_false(narrow(1, "%d%s\n", highest, tails[i]));
    assert_false(narrow(1, "\n"));
    assert_runs_on(CPU_COUNT(&original), lowest);
}

int main(void)
{
    if (sched_getaffinity(0, sizeof original, &original))
        return 1;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &original))
            highest = cpu;
    while (!CPU_ISSET(lowest, &original))
        lowest++;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(keeps_all_near_cpus_and_no_others, restore),
        cmocka_unit_test_teardown(never_widens, restore),
        cmocka_unit_test_teardown(leaves_things_alone_when_it_cannot_help, restore),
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
