/* Key files as people save them, and each rule on who may read them. */
#include "proto/key.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "tests/unit/sandbox.h"
#include "tests/unit/unit.h"

#define FOUR(text) text text text text
#define ONE FOUR(FOUR("a1a1"))
#define ONE_IN_CAPITALS FOUR(FOUR("A1A1"))
#define TWO FOUR(FOUR("b2b2"))
#define THREE FOUR(FOUR("c3c3"))
#define BOM "\xef\xbb\xbf"

static struct key_ring ring;
static struct error err;

static int load(const char *text, mode_t mode)
{
    sandbox_file("key", text, mode);
    return key_load("key", &ring, &err);
}

static void assert_key(int index, int byte)
{
    unsigned char expected[KEY_BYTES];
    assert_memory_equal(ring.keys[index], memset(expected, byte, KEY_BYTES), KEY_BYTES);
}

static void files_are_read_as_people_save_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int count;
    } files[] = {
        {ONE, 1},
        {ONE "\r\n", 1},
        {BOM ONE_IN_CAPITALS " \t\n\n", 1},
        {"# made in May\n\n  " ONE " # the first\n", 1},
        {ONE "\n" ONE "\n", 1},
        {ONE "\n" TWO "\n", 2},
        {BOM ONE "\r\n" BOM TWO "\r\n", 2},
    };
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        assert_int_equal(load(files[i].text, 0600), 0);
        assert_int_equal(ring.count, files[i].count);
        assert_key(0, 0xa1);
        if (ring.count == 2)
            assert_key(1, 0xb2);
    }
}

static void a_bad_file_is_explained_but_never_quoted(void **state)
{
    (void)state;
    static const char *const files[][2] = {
        {"", "holds no key"},
        {"# " ONE "\n", "holds no key"},
        {ONE "a\n", "line 1: found 65 hex digits"},
        {"\na1a1\n", "line 2: found 4 hex digits"},
        {"a1a1g" ONE, "character 5 is not a hex digit"},
        {ONE "\n" TWO "\n" THREE "\n", "line 3: found a third key"},
    };
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        assert_int_equal(load(files[i][0], 0600), -1);
        assert_contains(err.text, files[i][1]);
        assert_null(strstr(err.text, "a1a1"));
    }
    assert_int_equal(key_parse("\xff\xfe\x61\x00", 4, &ring, &err), -1);
    assert_contains(err.text, "UTF-16");
    assert_int_equal(key_load(ONE, &ring, &err), -1);
    assert_null(strstr(err.text, "a1a1"));
    assert_int_equal(key_load(".", &ring, &err), -1);
    assert_contains(err.text, "folder");
}

static void only_the_owner_may_write_and_only_the_group_read(void **state)
{
    (void)state;
    static const mode_t good[] = {0600, 0400, 0640, 0440}, bad[] = {0644, 0604, 0660, 0602};
    for (size_t i = 0; i < ARRAY_LEN(good); i++) {
        assert_int_equal(load(ONE, good[i]), 0);
        assert_int_equal(load(ONE, bad[i]), -1);
        assert_contains(err.text, "chmod o-rw,g-w key");
    }
}

static void new_keys_are_private_and_replace_nothing(void **state)
{
    (void)state;
    struct key_ring other;
    struct stat status;
    assert_int_equal(key_generate("new/folder/a", &err), 0);
    assert_int_equal(stat("new/folder/a", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(status.st_size, 65);
    assert_int_equal(key_load("new/folder/a", &ring, &err), 0);

    assert_int_equal(key_generate("new/folder/a", &err), -1);
    assert_contains(err.text, "exists");
    assert_int_equal(key_load("new/folder/a", &other, &err), 0);
    assert_memory_equal(ring.keys[0], other.keys[0], KEY_BYTES);

    assert_int_equal(key_generate("b", &err), 0);
    assert_int_equal(key_load("b", &other, &err), 0);
    assert_memory_not_equal(ring.keys[0], other.keys[0], KEY_BYTES);
}

static void the_option_beats_the_variable_and_that_the_home_folder(void **state)
{
    (void)state;
    sandbox_file("home/.config/muster/key", ONE, 0600);
    setenv("HOME", "home", 1);
    setenv("MUSTER_KEY", "", 1);
    assert_true(key_is_set_up());
    assert_int_equal(key_load(NULL, &ring, &err), 0);
    assert_key(0, 0xa1);

    setenv("MUSTER_KEY", TWO "\n", 1);
    assert_int_equal(key_load(NULL, &ring, &err), 0);
    assert_key(0, 0xb2);
    assert_string_equal(ring.source, "$MUSTER_KEY");

    assert_int_equal(load(THREE, 0600), 0);
    assert_key(0, 0xc3);

    setenv("MUSTER_KEY", "./key", 1);
    assert_int_equal(key_load(NULL, &ring, &err), -1);
    assert_contains(err.text, "not a path");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(a_bad_file_is_explained_but_never_quoted),
        cmocka_unit_test(only_the_owner_may_write_and_only_the_group_read),
        cmocka_unit_test(new_keys_are_private_and_replace_nothing),
        cmocka_unit_test(the_option_beats_the_variable_and_that_the_home_folder),
    };
    return cmocka_run_group_tests(tests, sandbox_enter, sandbox_leave);
}
