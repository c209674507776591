#include "coord/html/exhibit.h"

#include <stdlib.h>

#include "coord/compare/comparison.h"
#include "coord/judge/assessment.h"
#include "coord/report/host_names.h"
#include "proto/text.h"

static void exhibit_sort_hosts(struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    const struct job *job = record->job;
    bool *took_part = xcalloc(job->host_count, sizeof(bool));
    for (size_t i = 0; i < record->round_count; i++) {
        for (size_t j = 0; j < record->rounds[i].group_count; j++) {
            const struct host_list *hosts = &record->rounds[i].groups[j].hosts;
            for (size_t k = 0; k < hosts->count; k++)
                took_part[hosts->indices[k]] = true;
        }
    }
    for (size_t i = 0; i < job->host_count; i++) {
        const struct record_host *host = &record->hosts[i];
        bool is_tested = job->play == PLAY_CHECK    ? took_part[i]
                         : job->play == PLAY_CENSUS ? host->facts && !host->skipped
                                                    : exhibit->has_figures && !host->skipped &&
                                                          (host->ranks || exhibit->is_log);
        record_list_host(is_tested ? &exhibit->tested : &exhibit->untested, (int)i);
    }
    free(took_part);
}

void exhibit_init(struct exhibit *exhibit, const struct record *record, const char *name,
                  size_t number)
{
    *exhibit = (struct exhibit){.record = record,
                                .name = name,
                                .number = number,
                                .is_log = record->job->input_count > 0,
                                .has_figures = record->round_count > 0};
    for (size_t i = 0; i < record->sweep_count; i++)
        exhibit->has_figures |= record->sweeps[i].row_count > 0;
    exhibit_sort_hosts(exhibit);
}

void exhibit_free(struct exhibit *exhibit)
{
    free(exhibit->tested.indices);
    free(exhibit->untested.indices);
}

void exhibit_badge(FILE *out, const struct exhibit *exhibit)
{
    if (exhibit->number)
        fprintf(out, "<span class=badge>%zu</span> ", exhibit->number);
}

void exhibit_heading(FILE *out, const struct exhibit *exhibit, const char *title)
{
    fprintf(out, "<h2>%s", title);
    if (exhibit->number) {
        fputs(" <small>", out);
        exhibit_badge(out, exhibit);
        markup_text(out, "%s", exhibit->name ?: "");
        fputs("</small>", out);
    }
    fputs("</h2>\n", out);
}

void exhibit_describe(FILE *out, const struct exhibit *exhibit, const struct sweep *sweep)
{
    fputs(collectives[sweep->collective].name, out);
    if (sweep->ranks != UNKNOWN)
        fprintf(out, ", %d rank%s", sweep->ranks, text_plural(sweep->ranks));
    if (sweep->ranks != UNKNOWN && sweep->hosts > 0)
        fprintf(out, " on %d host%s", sweep->hosts, text_plural(sweep->hosts));
    if (sweep->groups > 1)
        fprintf(out, " in the first of %d groups", sweep->groups);
    markup_text(out, ", %s", exhibit->record->backend);
}

struct markup_word exhibit_variant(const struct sweep *sweep, const struct point *point)
{
    struct markup_word word = {""};
    if (sweep->reading.lacks_type)
        return word;
    bool reduces = collectives[sweep->collective].reduces;
    int length = snprintf(word.text, sizeof(word.text), "%s%s%s", datatypes[point->type].name,
                          reduces ? " " : "", reduces ? op_names[point->op] : "");
    if (point->root >= 0)
        snprintf(word.text + length, sizeof(word.text) - length, ", root %d", point->root);
    return word;
}

void exhibit_name_curve(FILE *out, const struct exhibit *exhibit, const struct sweep *sweep,
                        const struct point *point)
{
    struct markup_word variant = exhibit_variant(sweep, point);
    exhibit_describe(out, exhibit, sweep);
    if (*variant.text)
        fprintf(out, ", %s", variant.text);
    if (sweep->reading.source && exhibit->record->sweep_count > 1)
        markup_text(out, " (%s)", sweep->reading.source);
    if (sweep->wrong > 0 || sweep->failed_checks > 0)
        fputs(" <b class=bad>void: wrong values</b>", out);
}

void exhibit_hosts(FILE *out, const struct exhibit *exhibit, const struct host_list *hosts)
{
    char *names = host_names_fold(exhibit->record, hosts);
    markup_element(out, "span class=hosts", "%s", names);
    free(names);
}

json_t *exhibit_criteria(const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    const struct job *job = record->job;
    double peak = record->verdict.peak ?: job->peak.kind == PEAK_AUTO ? 0 : job->peak.busbw;
    json_t *list = json_array();
    if (job->play == PLAY_CHECK && job->host_count > 1)
        json_array_append_new(list, json_sprintf("no host more than %g%% slower than those like it",
                                                 job->check.tolerance * 100));
    /* A peak is fitted to its sweep, and the verdict keeps only the worst sweep's. */
    if (record->verdict.peak > 0 && record->sweep_count > 1 &&
        record->verdict.sweep < record->sweep_count)
        json_array_append_new(
            list,
            json_sprintf("at least %d%% of each sweep's peak busbw, which for %s is %g GB/s",
                         ACCEPTABLE_PERCENT,
                         collectives[record->sweeps[record->verdict.sweep].collective].name, peak));
    else if (peak > 0)
        json_array_append_new(list, json_sprintf("at least %d%% of a peak busbw of %g GB/s",
                                                 ACCEPTABLE_PERCENT, peak));
    else if (job->peak.kind != PEAK_NONE || record->verdict.grade != GRADE_NONE)
        json_array_append_new(
            list, json_sprintf("at least %d%% of the hardware's peak busbw", ACCEPTABLE_PERCENT));
    if (job->min_busbw > 0)
        json_array_append_new(
            list, json_sprintf("a busbw of at least %g GB/s at large sizes", job->min_busbw));
    if (job->min_avg_busbw > 0)
        json_array_append_new(
            list, json_sprintf("an average busbw of at least 90%% of %g GB/s", job->min_avg_busbw));
    if (record->comparison)
        json_array_append_new(list, json_sprintf("no more than %g%% slower than the baseline",
                                                 record->comparison->tolerance * 100));
    return list;
}
