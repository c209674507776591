#include "coord/html/stages.h"

#include <stdlib.h>
#include <string.h>

#include "coord/check/reading.h"
#include "coord/html/heatmap.h"
#include "coord/html/roll.h"

static void stages_print_health(FILE *out, const struct exhibit *exhibit, enum health health)
{
    const struct record *record = exhibit->record;
    struct roll roll = {0};
    for (size_t i = 0; i < record->job->host_count; i++) {
        const struct record_host *host = &record->hosts[i];
        /* The good each have figures of their own, which the appendix has room for. */
        if (host->health == health)
            roll_add(&roll, health == HEALTH_GOOD ? "passed every stage" : host->reason ?: "undecided",
                     (int)i);
    }
    for (const struct roll_entry *entry = roll.entries;
         roll.count && entry < roll.entries + roll.count; entry++) {
        fprintf(out, "<tr><td><span class='tag %s'>%s</span><td>", health_names[health],
                health_names[health]);
        exhibit_hosts(out, exhibit, &entry->hosts);
        if (entry->hosts.count == 1)
            fprintf(out, " <small>no.&nbsp;%d</small>", entry->hosts.indices[0] + 1);
        else
            fprintf(out, " <small>%zu&nbsp;hosts</small>", entry->hosts.count);
        markup_element(out, "td", "%s", entry->text);
        fputc('\n', out);
    }
    roll_free(&roll);
}

static void stages_print_one(FILE *out, const struct round *rounds, size_t count)
{
    double *figures = NULL;
    size_t measured = 0, groups = 0, failed = 0;
    for (const struct round *round = rounds; round < rounds + count; round++) {
        for (size_t i = 0; i < round->group_count; i++, groups++) {
            if (round->groups[i].fault)
                failed++;
            else if (round->groups[i].busbw > 0)
                *APPEND(figures, measured) = round->groups[i].busbw;
        }
    }
    fputs("<tr>", out);
    markup_element(out, "td", "%s", rounds->stage);
    fprintf(out, "<td>%s<td class=n>%s<td class=n>%zu<td class='n%s'>%zu",
            collectives[rounds->collective].name, markup_size((double)rounds[count - 1].size).text,
            groups, failed ? " bad" : "", failed);
    double slowest = measured ? figures[0] : 0, fastest = slowest;
    for (size_t i = 0; i < measured; i++) {
        slowest = MIN(slowest, figures[i]);
        fastest = MAX(fastest, figures[i]);
    }
    markup_figure_cell(out, slowest);
    markup_figure_cell(out, measured ? reading_median(figures, (int)measured) : 0);
    markup_figure_cell(out, fastest);
    fputc('\n', out);
    free(figures);
}

void stages_print(FILE *out, const struct exhibit *exhibit)
{
    static const enum health order[] = {HEALTH_BAD, HEALTH_UNKNOWN, HEALTH_SKIPPED, HEALTH_GOOD};
    const struct record *record = exhibit->record;
    const struct round *rounds = record->rounds;
    if (record->job->play != PLAY_CHECK)
        return;
    exhibit_heading(out, exhibit, "Check of the hosts");
    heatmap_print(out, exhibit);
    markup_table(out, "health", "Health|Hosts|Why");
    for (size_t i = 0; i < ARRAY_LEN(order); i++)
        stages_print_health(out, exhibit, order[i]);
    fputs("</table>\n", out);
    if (!record->round_count)
        return;
    markup_table(out, "stages",
                 "Stage|Collective|>Size|>Groups|>Failed|>Slowest<br>GB/s|>Median<br>GB/s|"
                 ">Fastest<br>GB/s");
    for (size_t first = 0, end = 0; first < record->round_count; first = end) {
        while (end < record->round_count && rounds[end].collective == rounds[first].collective &&
               strcmp(rounds[end].stage, rounds[first].stage) == 0)
            end++;
        stages_print_one(out, &rounds[first], end - first);
    }
    fputs("</table>\n", out);
}
