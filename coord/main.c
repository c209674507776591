/* muster: arguments, job, run, record, verdicts, writers. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "coord/cli/cli.h"
#include "coord/explain/explain.h"
#include "coord/judge/judge.h"
#include "coord/nodes/guest.h"
#include "coord/nodes/hub.h"
#include "coord/run/shell.h"
#include "proto/program.h"
#include "proto/text.h"
#include "proto/version.h"

static int complain(const struct error *err, int code)
{
    char *clean = text_clean(err->text);
    fprintf(stderr, "muster: %s\n", clean);
    free(clean);
    return code;
}

/* Waits for the output's reader, as any program would, but not for long after a signal. */
static bool drain(struct report *report)
{
    for (int patience = 5; patience > 0; patience -= shell_signal() != 0)
        if (report_drain(report, 100 * MILLISECOND))
            return true;
    return false;
}

static int conclude(struct record *record, struct report *report)
{
    static const int codes[] = {[STATUS_PASSED] = EXIT_PASSED,
                                [STATUS_FAILED] = EXIT_FAILED,
                                [STATUS_ERROR] = EXIT_ERROR,
                                [STATUS_PLANNED] = EXIT_PASSED};
    int code = record->status == STATUS_INTERRUPTED ? EXIT_SIGNAL_BASE + shell_signal()
                                                    : codes[record->status];
    /* The error in a saved run is a result, and not one of this program's. */
    if (report->kind == REPORT_EXPLANATION && code == EXIT_ERROR)
        code = EXIT_FAILED;
    if (report_finish(report) && code < EXIT_ERROR)
        code = EXIT_ERROR;
    if (!drain(report)) {
        code = code ?: EXIT_SIGNAL_BASE + shell_signal();
        hub_dismiss(record, code, NULL);
        _exit(code);
    }

    struct error err;
    int failure = outlet_failure(report->outlet, &err);
    report_free(report);
    if (failure && failure != EPIPE && code != EXIT_ERROR)
        return complain(&err, MAX(code, EXIT_ERROR));
    return code;
}

static int run_on_hosts(struct job *job, enum report_kind kind)
{
    struct error err;
    struct key_ring keys;
    bool needs_key = !job->local && !job->dry_run;
    if (needs_key && key_load(job->key_path, &keys, &err))
        return complain(&err, EXIT_USAGE);
    bool has_nodes = job->rendezvous.address && !job->dry_run;
    if (has_nodes && job->rendezvous.node_rank)
        return guest_serve(job, &keys);

    struct record record;
    struct report report;
    record_init(&record, job, time(NULL));
    int code = report_start(&report, kind, &record, &err) ? complain(&err, EXIT_USAGE) : 0;
    const char *refusal = code ? err.text : NULL;
    if (has_nodes && refusal)
        hub_gather_to_refuse(job, &keys, refusal);
    else if (has_nodes)
        hub_gather(job, &record, &report, &keys);
    if (!code && !job->dry_run) {
        shell_run(&record, &report, needs_key ? &keys : NULL);
        record.ended = time(NULL);
        judge_record(&record);
    }
    code = code ?: conclude(&record, &report);
    hub_dismiss(&record, code, refusal);
    record_free(&record);
    return code;
}

static int explain(struct job *job)
{
    struct error err;
    struct record record;
    struct report report;
    if (explain_read(job, &record, &err))
        return complain(&err, EXIT_USAGE);
    judge_record(&record);
    int code = report_start(&report, REPORT_EXPLANATION, &record, &err)
                   ? complain(&err, EXIT_USAGE)
                   : conclude(&record, &report);
    record_free(&record);
    return code;
}

static int act(enum cli_action action, struct job *job)
{
    struct error err;
    if (action == CLI_RUN || action == CLI_HOSTS)
        return run_on_hosts(job, action == CLI_RUN ? REPORT_BENCHMARK : REPORT_HOSTS);
    if (action == CLI_CHECK)
        return run_on_hosts(job, REPORT_CHECK);
    if (action == CLI_EXPLAIN)
        return explain(job);
    if (action == CLI_KEYGEN)
        return key_generate(job->key_path, &err) ? complain(&err, EXIT_USAGE) : EXIT_PASSED;
    if (action == CLI_HELP)
        cli_print_help(stdout);
    else
        puts("muster " MUSTER_VERSION);
    return fflush(stdout) ? EXIT_ERROR : EXIT_PASSED;
}

int main(int argc, char **argv)
{
    struct job job;
    struct error err;
    enum cli_action action;
    program_start();
    int code = cli_parse(argc, argv, environ, &action, &job, &err) ? complain(&err, EXIT_USAGE) : 0;
    if (!code) {
        /* Names are looked up on libuv's pool, in half of its threads. */
        char threads[16];
        snprintf(threads, sizeof(threads), "%zu", MIN(job.host_count * 2 + 2, 128));
        setenv("UV_THREADPOOL_SIZE", threads, 0);
        code = act(action, &job);
    }
    job_free(&job);
#ifdef __SANITIZE_ADDRESS__
    return code; /* so that leaks are looked for */
#else
    _exit(code); /* exit() would wait for a name look-up that is stuck */
#endif
}
