#include "coord/html/particulars.h"

#include <stdlib.h>
#include <string.h>

#include "coord/dialect.h"
#include "coord/html/roll.h"
#include "coord/judge/hardware.h"
#include "coord/report/record_json.h"
#include "coord/report/transport.h"
#include "proto/message.h"
#include "proto/text.h"

/* So that a shell reads it back as one word, with the same bytes. */
static void particulars_print_word(FILE *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,/:@%";
    bool is_printable = true;
    for (const char *at = word; *at; at++)
        is_printable &= *at >= ' ' && *at <= '~';
    const char *quote = *word && *word != '=' && !word[strspn(word, plain)] ? "" : "'";
    markup_text(out, "%s%s", is_printable ? "" : "$", quote);
    for (const char *at = word; *at; at++) {
        if (!is_printable && (*at < ' ' || *at > '~' || strchr("'\\!", *at)))
            markup_text(out, "\\%03o", (unsigned char)*at);
        else if (*at == '\'')
            markup_text(out, "'\\''");
        else
            markup_text(out, "%c", *at);
    }
    markup_text(out, "%s", quote);
}

static void particulars_print_command(FILE *out, const struct exhibit *exhibit)
{
    char **command = exhibit->record->job->command;
    exhibit_heading(out, exhibit, "Command");
    if (exhibit->is_log)
        fputs("<p>Saved output does not tell the exact command that made it.</p>", out);
    if (!command || !*command) {
        fputs(exhibit->is_log ? "" : "<p>Not recorded.</p>", out);
        return;
    }
    fprintf(out, "%s<pre class=command>", exhibit->is_log ? "<p>It was read by:</p>" : "");
    for (char **word = command; *word; word++) {
        fputs(word == command ? "<span>" : " <span>", out);
        particulars_print_word(out, *word);
        fputs("</span>", out);
    }
    fputs("</pre>\n", out);
}

static void particulars_print_variable(FILE *out, const char *name, const char *value)
{
    fputs("<code>", out);
    markup_text(out, "%s=", name);
    particulars_print_word(out, value ?: "");
    fputs("</code>", out);
}

/* A hostfile may set the same on each of hundreds of lines. */
static void particulars_print_variables(FILE *out, const struct exhibit *exhibit)
{
    const struct job *job = exhibit->record->job;
    struct roll roll = {0};
    const char *name;
    json_t *value;
    for (size_t i = 0; i < job->host_count; i++) {
        json_object_foreach (job->hosts[i].env, name, value) {
            struct text_builder markup;
            particulars_print_variable(text_begin(&markup), name, json_string_value(value));
            char *text = text_end(&markup);
            roll_add(&roll, text, (int)i);
            free(text);
        }
    }
    fputs(roll.count || json_object_size(job->env) ? "\n<dt>Variables<dd>" : "", out);
    json_object_foreach (job->env, name, value) {
        fputs("<div>", out);
        particulars_print_variable(out, name, json_string_value(value));
        fputs("</div>", out);
    }
    for (size_t i = 0; i < roll.count; i++) {
        fprintf(out, "<div>%s on ", roll.entries[i].text);
        exhibit_hosts(out, exhibit, &roll.entries[i].hosts);
        fputs("</div>", out);
    }
    roll_free(&roll);
}

/* Memory, the steps or a fault can end a sweep short of the size that was asked for. */
static void particulars_print_method(FILE *out, const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    const struct job *job = record->job;
    if (job->play != PLAY_BENCHMARK || exhibit->is_log)
        return;
    fprintf(out, "\n<dt>Sizes<dd>%s to %s asked for", markup_size((double)job->min_bytes).text,
            markup_size((double)job->max_bytes).text);
    for (size_t i = 0; i < record->sweep_count; i++) {
        const struct sweep *sweep = &record->sweeps[i];
        uint64_t largest = 0;
        for (size_t j = 0; j < sweep->row_count; j++)
            largest = MAX(largest, sweep->rows[j].point.size);
        if (sweep->row_count)
            fprintf(out, "; %s measured up to %s", collectives[sweep->collective].name,
                    markup_size((double)largest).text);
    }
    fprintf(out, "\n<dt>Method<dd>%d timed iterations and %d to warm up; values %s",
            job->method.iters, job->method.warmup_iters,
            job->method.checks ? "checked" : "not checked");
    if (job->duration)
        fprintf(out, "; to repeat for %s", markup_duration(job->duration / SECOND).text);
}

static void particulars_print_criteria(FILE *out, const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    json_t *criteria = exhibit_criteria(exhibit), *line;
    size_t i;
    bool has_checks = record->round_count;
    fputs("\n<dt>Criteria<dd>", out);
    json_array_foreach (criteria, i, line)
        markup_element(out, "div", "%s", json_string_value(line));
    if (!json_array_size(criteria))
        fputs("<div><b>none for speed</b></div>", out);
    for (i = 0; i < record->sweep_count; i++)
        has_checks |= record->sweeps[i].wrong != UNKNOWN;
    if (has_checks)
        fputs("<div>no wrong value among those checked</div>", out);
    if (record->job->check.expect_gpus)
        fprintf(out, "<div>%d %ss on each host</div>", record->job->check.expect_gpus,
                dialect_of(record->backend)->device);
    if (record->verdict.basis) {
        fputs("\n<dt>Peak<dd>", out);
        markup_text(out, "%g GB/s, %s", record->verdict.peak, record->verdict.basis);
    }
    json_decref(criteria);
}

static void particulars_print_roll(FILE *out, const struct exhibit *exhibit, const char *label,
                                   struct roll *roll, bool always_names)
{
    if (roll->count)
        fprintf(out, "\n<dt>%s<dd>", label);
    for (size_t i = 0; i < roll->count; i++) {
        const struct roll_entry *entry = &roll->entries[i];
        fputs("<div>", out);
        if (always_names || entry->hosts.count < exhibit->record->job->host_count) {
            exhibit_hosts(out, exhibit, &entry->hosts);
            fputs(": ", out);
        }
        markup_text(out, "%s", entry->text);
        fputs("</div>", out);
    }
    roll_free(roll);
}

static void particulars_print_hosts(FILE *out, const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    struct host_list all = {0};
    if (!record->job->host_count)
        return;
    for (size_t i = 0; i < record->job->host_count; i++)
        record_list_host(&all, (int)i);
    fprintf(out, "\n<dt>Hosts %s<dd><b>%zu</b> ", exhibit->is_log ? "in the log" : "asked for",
            all.count);
    exhibit_hosts(out, exhibit, &all);
    free(all.indices);
    if (exhibit->is_log)
        return;
    fprintf(out, "\n<dt>Hosts %s<dd><b>%zu</b> ",
            record->job->play == PLAY_CENSUS ? "surveyed" : "tested", exhibit->tested.count);
    exhibit_hosts(out, exhibit, &exhibit->tested);
    struct roll roll = {0};
    for (size_t i = 0; i < exhibit->untested.count; i++) {
        const struct record_host *host = &record->hosts[exhibit->untested.indices[i]];
        roll_add(&roll, host->skipped ?: host->reason ?: "no figure was measured",
                 exhibit->untested.indices[i]);
    }
    particulars_print_roll(out, exhibit, "Not tested", &roll, true);
}

/* Each gives "" where the host does not tell. The caller frees it. */

static char *particulars_agent(const struct record_host *host)
{
    return xstrdup(host->agent_version ?: "");
}

static char *particulars_library(const struct record_host *host)
{
    /* HCCL has no version but CANN's, which a number does not hold exactly. */
    if (json_object_get(host->facts, "cann"))
        return xstrdup(host->library ?: "");
    int64_t version = host->library_version ?: message_int(host->log, "version");
    return xasprintf("%s%s%s", hardware_nccl_version(version).text,
                     version && host->library ? ", " : "", version ? host->library ?: "" : "");
}

static char *particulars_driver(const struct record_host *host)
{
    return xstrdup(message_text(host->facts, "driver"));
}

static char *particulars_cuda(const struct record_host *host)
{
    return xstrdup(hardware_cuda_version(message_int(host->facts, "cuda")).text);
}

static char *particulars_cann(const struct record_host *host)
{
    return xstrdup(message_text(json_object_get(host->facts, "cann"), "version"));
}

static void particulars_print_versions(FILE *out, const struct exhibit *exhibit)
{
    static const struct {
        const char *label;
        char *(*read)(const struct record_host *host);
    } versions[] = {{"Agents", particulars_agent},
                    {"Collective library", particulars_library},
                    {"Driver", particulars_driver},
                    {"Driver's CUDA", particulars_cuda},
                    {"CANN", particulars_cann}};
    const struct record *record = exhibit->record;
    if (!exhibit->is_log) {
        fputs("\n<dt>Muster<dd>", out);
        markup_text(out, "%s",
                    *record_json_version(record) ? record_json_version(record) : "not recorded");
    }
    for (size_t i = 0; i < ARRAY_LEN(versions); i++) {
        struct roll roll = {0};
        for (size_t host = 0; host < record->job->host_count; host++) {
            char *text = versions[i].read(&record->hosts[host]);
            roll_add(&roll, text, (int)host);
            free(text);
        }
        particulars_print_roll(out, exhibit, versions[i].label, &roll, false);
    }
}

/* The terminal's lines, less their "# Transport". */
static void particulars_print_transport(FILE *out, const struct record *record)
{
    struct text_builder builder;
    transport_print(text_begin(&builder), record);
    char *lines = text_end(&builder), *rest;
    fputs(*lines ? "\n<dt>Transport<dd>" : "", out);
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        markup_element(out, "div", "%s", strchr(line + strlen("# "), ' ') + 1);
    free(lines);
}

void particulars_print(FILE *out, const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    particulars_print_command(out, exhibit);
    exhibit_heading(out, exhibit, "Particulars");
    /* A log's record is dated by when it was read. */
    fprintf(out, "<dl><dt>Started<dd>%s\n<dt>%s<dd>%s\n<dt>Backend<dd>",
            markup_moment(exhibit->is_log ? 0 : record->started).text,
            record->status == STATUS_INTERRUPTED ? "Figures up to" : "Ended",
            markup_moment(exhibit->is_log ? 0 : record->ended).text);
    markup_text(out, "%s", record->backend);
    particulars_print_criteria(out, exhibit);
    particulars_print_hosts(out, exhibit);
    particulars_print_method(out, exhibit);
    particulars_print_variables(out, exhibit);
    particulars_print_transport(out, record);
    particulars_print_versions(out, exhibit);
    fputs("</dl>\n", out);
}
