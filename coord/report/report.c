#include "coord/report/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "coord/explain/explain.h"
#include "coord/report/findings.h"
#include "coord/report/hccl_table.h"
#include "coord/report/health_text.h"
#include "coord/report/hosts_table.h"
#include "coord/report/logs.h"
#include "coord/report/outfile.h"
#include "coord/report/record_json.h"
#include "coord/report/table.h"
#include "coord/report/tests_json.h"
#include "coord/report/transport.h"
#include "coord/report/verdict_text.h"
#include "proto/text.h"

/* With so much unread the run pauses between rows, and beyond the second, log lines are dropped. */
#define PAUSE_BYTES (1 << 20)
#define DROP_BYTES (32 << 20)

static void clear_progress(struct report *report)
{
    if (report->shows_progress)
        outlet_print(report->aside, STDERR_FILENO, xstrdup("\r\033[K"));
    report->shows_progress = false;
}

static void print(struct report *report, int fd, char *text)
{
    clear_progress(report);
    outlet_print(fd == STDERR_FILENO ? report->aside : report->outlet, fd, text);
}

void report_progress(struct report *report, const char *line)
{
    if (!report->is_watched || outlet_backlog(report->aside))
        return;
    print(report, STDERR_FILENO, xasprintf("muster: %s", line));
    report->shows_progress = true;
}

void report_say(struct report *report, const char *line)
{
    char *clean = text_clean(line);
    print(report, STDERR_FILENO, xasprintf("muster: %s\n", clean));
    free(clean);
}

/* Those not yet shown go to stderr, but for notes where `notes` is a place for them in the table.
 */
static void show_findings(struct report *report, FILE *notes)
{
    const struct record *record = report->record;
    for (; report->findings_shown < record->finding_count; report->findings_shown++) {
        const struct finding *finding = &record->findings[report->findings_shown];
        bool is_note = notes && finding->severity == SEVERITY_NOTE;
        struct text_builder builder;
        findings_print(text_begin(&builder), record, finding,
                       is_note ? "# " : "muster: ", is_note ? "#   " : "    ");
        char *text = text_end(&builder);
        if (is_note && table_admits(text))
            fputs(text, notes);
        else
            print(report, STDERR_FILENO, xstrdup(text));
        free(text);
    }
}

/* Like nccl-tests, -J never replaces a file: it goes on to NAME.0, NAME.1 and so on. */
static char *next_tests_json_path(const char *name, unsigned *tries)
{
    for (;;) {
        char *path = *tries ? xasprintf("%s.%u", name, *tries - 1) : xstrdup(name);
        ++*tries;
        if (access(path, F_OK))
            return path;
        free(path);
    }
}

static int check_files(const struct job *job, bool has_table, struct error *err)
{
    if (job->json_path && has_table && outfile_check(job->json_path, err))
        return error_wrap(err, "--json");
    if (job->dry_run)
        return 0;
    if (job->check.good_path && outfile_check(job->check.good_path, err))
        return error_wrap(err, "--good");
    if (job->check.bad_path && outfile_check(job->check.bad_path, err))
        return error_wrap(err, "--bad");
    if (job->tests_json_path) {
        char *path = next_tests_json_path(job->tests_json_path, &(unsigned){0});
        int result = outfile_check(path, err);
        free(path);
        if (result)
            return error_wrap(err, "-J");
    }
    return logs_prepare(job, err);
}

int report_start(struct report *report, enum report_kind kind, const struct record *record,
                 struct error *err)
{
    const char *json_path = record->job->json_path;
    *report = (struct report){
        .kind = kind, .record = record, .has_table = !json_path || strcmp(json_path, "-") != 0};
    if (check_files(record->job, report->has_table, err) || !(report->outlet = outlet_start(err)))
        return -1;
    report->is_watched = isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
    bool are_one = outfile_stream("/dev/stderr") == STDOUT_FILENO;
    report->aside = are_one ? report->outlet : outlet_start(err) ?: report->outlet;
    if (kind == REPORT_BENCHMARK)
        show_findings(report, NULL);
    return 0;
}

static void print_table(struct report *report, struct text_builder *builder)
{
    char *text = text_end(builder);
    if (report->has_table)
        print(report, STDOUT_FILENO, text);
    else
        free(text);
}

void report_show(struct report *report, enum news news)
{
    const struct record *record = report->record;
    size_t index = record->sweep_count - 1;
    const struct sweep *sweep = &record->sweeps[index];
    struct text_builder builder;
    FILE *out = text_begin(&builder);
    if (record->status == STATUS_PLANNED) /* as it is until the run is over */
        show_findings(report, NULL);
    if (news == NEWS_SWEEP_BEGAN && record->job->tests_json_path) {
        report->tests_json_paths[index] =
            next_tests_json_path(record->job->tests_json_path, &report->tests_json_tries);
        char *clean = text_clean(report->tests_json_paths[index]);
        fprintf(out, "# Writing JSON output to %s\n", clean);
        free(clean);
    }
    bool is_hccl = record->job->format == FORMAT_HCCL;
    if (news == NEWS_SWEEP_BEGAN)
        (is_hccl ? hccl_table_header : table_header)(out, record, sweep);
    else if (news == NEWS_ROW)
        (is_hccl ? hccl_table_row : table_row)(out, record, sweep,
                                               &sweep->rows[sweep->row_count - 1]);
    else
        (is_hccl ? hccl_table_footer : table_footer)(out, record, sweep);
    print_table(report, &builder);
}

bool report_relay(struct report *report, const struct worker_output *output)
{
    if (outlet_backlog(report->outlet) > DROP_BYTES)
        return false;
    clear_progress(report);
    logs_relay(report->record->job, report->outlet,
               report->has_table ? STDOUT_FILENO : STDERR_FILENO, output);
    return true;
}

bool report_is_congested(struct report *report)
{
    return outlet_backlog(report->outlet) > PAUSE_BYTES;
}

static void show_error(struct report *report, const struct record_error *error)
{
    char *lines = xstrdup(error->message), *rest = lines;
    while (rest)
        report_say(report, strsep(&rest, "\n"));
    free(lines);
    if (json_array_size(error->log))
        report_say(report, "the worker's last lines:");
    for (size_t i = 0; i < json_array_size(error->log); i++)
        print(report, STDERR_FILENO,
              xasprintf("    | %s\n", json_string_value(json_array_get(error->log, i))));
}

/* Takes over the text. A NULL path is stdout. */
static int save_text(struct report *report, const char *path, char *text)
{
    int stream = path ? outfile_stream(path) : STDOUT_FILENO;
    if (stream >= 0) {
        print(report, stream, text);
        return 0;
    }
    if (outfile_is_special(path)) {
        outlet_append(report->outlet, path, text);
        return 0;
    }
    struct error err;
    int result = outfile_write(path, text, &err);
    if (result)
        report_say(report, err.text);
    free(text);
    return result;
}

/* Takes over the document. */
static int save(struct report *report, const char *path, json_t *document)
{
    struct text_builder builder;
    FILE *out = text_begin(&builder);
    json_dumpf(document, out, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fputc('\n', out);
    json_decref(document);
    return save_text(report, path, text_end(&builder));
}

static int save_hostfile(struct report *report, const char *path, enum health health)
{
    if (!path || report->record->status == STATUS_PLANNED)
        return 0;
    return save_text(report, path, health_text_hostfile(report->record, health));
}

static void finish_benchmark(struct report *report, FILE *out)
{
    const struct record *record = report->record;
    if (record->sweep_count && !record->sweeps[record->sweep_count - 1].complete)
        report_show(report, NEWS_SWEEP_ENDED);
    if (record->error.message)
        show_error(report, &record->error);
    if (record->sweep_count) {
        transport_print(out, record);
        verdict_text_print(out, record);
    }
    show_findings(report, report->has_table && record->sweep_count ? out : NULL);
}

/* For muster hosts and muster explain the findings are the product, and go to stdout. */
static void finish_with_findings(struct report *report, FILE *out)
{
    const struct record *record = report->record;
    if (report->kind == REPORT_HOSTS) {
        hosts_table_print(out, record);
    } else {
        explain_print(out, record);
        transport_print(out, record);
        verdict_text_print(out, record);
    }
    for (size_t i = 0; i < record->finding_count; i++)
        findings_print(out, record, &record->findings[i], "\n", "    ");
    if (report->kind == REPORT_HOSTS && record->error.message)
        show_error(report, &record->error);
}

static void finish_check(struct report *report, FILE *out)
{
    if (report->record->error.message)
        show_error(report, &report->record->error);
    health_text_print(out, report->record);
}

int report_finish(struct report *report)
{
    const struct record *record = report->record;
    struct text_builder builder;
    FILE *out = text_begin(&builder);
    if (record->status == STATUS_PLANNED)
        table_plan(out, record);
    else if (report->kind == REPORT_BENCHMARK)
        finish_benchmark(report, out);
    else if (report->kind == REPORT_CHECK)
        finish_check(report, out);
    else
        finish_with_findings(report, out);
    print_table(report, &builder);

    int result = 0;
    if (record->job->json_path)
        result =
            save(report, report->has_table ? record->job->json_path : NULL, record_json(record));
    result |= save_hostfile(report, record->job->check.good_path, HEALTH_GOOD);
    result |= save_hostfile(report, record->job->check.bad_path, HEALTH_BAD);
    for (size_t i = 0; i < record->sweep_count && record->job->tests_json_path; i++)
        result |= save(report, report->tests_json_paths[i], tests_json(record, &record->sweeps[i]));
    return result;
}

bool report_drain(struct report *report, int64_t patience)
{
    clear_progress(report);
    return outlet_drain(report->aside, patience) && outlet_drain(report->outlet, patience);
}

void report_free(struct report *report)
{
    for (size_t i = 0; i < ARRAY_LEN(report->tests_json_paths); i++)
        free(report->tests_json_paths[i]);
    if (report->aside != report->outlet)
        outlet_free(report->aside);
    outlet_free(report->outlet);
}
