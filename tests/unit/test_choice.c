/* Which PCI devices forbid falling back to the cpu backend. */
#include "bench/choice.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/unit.h"

static bool bus_with(const char *vendor, const char *class)
{
    sandbox_file("devices/0000:00:00.0/vendor", "0x8086\n", 0644);
    sandbox_file("devices/0000:00:00.0/class", "0x060000\n", 0644);
    sandbox_file("devices/0000:17:00.0/vendor", vendor, 0644);
    sandbox_file("devices/0000:17:00.0/class", class, 0644);
    return choice_bus_has_accelerator("devices");
}

static void only_accelerators_count(void **state)
{
    (void)state;
    assert_false(choice_bus_has_accelerator("devices"));
    assert_true(bus_with("0x10de\n", "0x030200\n"));  /* H100 */
    assert_true(bus_with("0x10de\n", "0x030000\n"));  /* GeForce */
    assert_true(bus_with("0x19e5\n", "0x120000\n"));  /* Ascend */
    assert_false(bus_with("0x10de\n", "0x060400\n")); /* a bridge of NVIDIA's */
    assert_false(bus_with("0x19e5\n", "0x030000\n")); /* a baseboard controller's display */
    assert_false(bus_with("0x8086\n", "0x030000\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_accelerators_count)};
    return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
