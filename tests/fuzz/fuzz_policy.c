/* The input is a job's variables, NAME=value a line, put to a standing agent. */
#include "agent/policy.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"

static void check_entry(const char *entry)
{
    static const char *const never[] = {
        "MUSTER_KEY=",      "NOTIFY_SOCKET=", "WATCHDOG_",
        "GCONV_PATH=",      "NCCL_COMM_ID=",  "NCCL_TOPO_DUMP_FILE=",
        "UCX_GDB_COMMAND=", "UCX_LOG_FILE=",  "FI_LOG_LOCATION=",
    };
    for (size_t i = 0; i < ARRAY_LEN(never); i++)
        assert(!text_starts(entry, never[i]));
    assert(entry[0] != '=' && strchr(entry, '='));
    if (text_starts(entry, "HOME="))
        assert(strcmp(entry, "HOME=/var/empty") == 0);
    if (text_starts(entry, "NCCL_DEBUG_FILE="))
        assert(strcmp(entry, "NCCL_DEBUG_FILE=") == 0);
    if (text_starts(entry, "LD_"))
        assert(text_starts(entry, "LD_LIBRARY_PATH=/") && !strstr(entry, "::") &&
               !text_ends(entry, ":") && !strstr(entry, "/../"));
    if (text_starts(entry, "LD_") || text_starts(entry, "NCCL_TOPO_FILE="))
        assert(!strstr(entry, "=/tmp/") && !strstr(entry, ":/tmp/"));
}

static void check_findings(const json_t *withheld, const json_t *asked)
{
    size_t i;
    json_t *finding;
    json_array_foreach (withheld, i, finding) {
        const char *name, *reason, *fix;
        int failed =
            json_unpack(finding, "{s:s, s:s, s:s}", "name", &name, "reason", &reason, "fix", &fix);
        assert(!failed && json_object_get(asked, name));
        assert(fuzz_is_clean(name) && fuzz_is_clean(reason) && fuzz_is_clean(fix));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct policy standing = {0};
    char own_text[] = "HOME=/var/empty\nMUSTER_KEY=00\nWATCHDOG_USEC=1\nNCCL_ALGO=Ring";
    char *text = fuzz_text(data, size), **lines = fuzz_lines(text), **own = fuzz_lines(own_text);
    json_t *asked = json_object(), *withheld = json_array();
    for (char **line = lines; *line; line++) {
        const char *name = strsep(line, "=");
        json_object_set_new(asked, name, json_string(*line));
    }

    struct error err;
    char **env = policy_apply(&standing, own, asked, withheld, &err);
    assert(env || fuzz_is_clean(err.text));
    for (char **entry = env; entry && *entry; entry++)
        check_entry(*entry);
    check_findings(withheld, asked);

    policy_free_env(env);
    json_decref(asked);
    json_decref(withheld);
    free(own);
    free(lines);
    free(text);
    return 0;
}
