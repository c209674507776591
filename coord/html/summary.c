#include "coord/html/summary.h"

#include <stdlib.h>
#include <string.h>

#include "coord/compare/comparison.h"
#include "coord/judge/curve.h"
#include "coord/judge/verdict.h"
#include "proto/text.h"

enum { MOST_GROUNDS = 4, MOST_NAMES = 8 };

/* Each has a shape of its own, for a page without colour. */
static const struct {
    const char *class_name, *sign, *counted;
} tones[] = {
    [RULING_PASSED] = {"passed", "M7 12.5l3.5 3.5l6.5 -8", "passed"},
    [RULING_RESERVED] = {"reserved", "M12 6v7M12 17.4v.2", "with reservations"},
    [RULING_UNFINISHED] = {"unfinished", "M9.3 8v8M14.7 8v8", "incomplete"},
    [RULING_FAILED] = {"failed", "M8 8l8 8M16 8l-8 8", "failed"},
};

static char *summary_weigh(const struct exhibit *exhibits, size_t count, enum ruling_tone *worst)
{
    size_t tally[ARRAY_LEN(tones)] = {0};
    struct ruling ruling = {.headline = ""};
    *worst = RULING_PASSED;
    for (size_t i = 0; i < count; i++) {
        ruling = ruling_make(&exhibits[i]);
        json_decref(ruling.reservations);
        tally[ruling.tone]++;
        *worst = MAX(*worst, ruling.tone);
    }
    if (count == 1)
        return xstrdup(ruling.headline);
    struct text_builder words;
    FILE *out = text_begin(&words);
    fprintf(out, "%zu records", count);
    for (size_t tone = *worst + 1; tone-- > 0;)
        if (tally[tone])
            fprintf(out, "%s %zu %s", tone == *worst ? ":" : ",", tally[tone], tones[tone].counted);
    return text_end(&words);
}

char *summary_headline(const struct exhibit *exhibits, size_t count)
{
    enum ruling_tone worst;
    return summary_weigh(exhibits, count, &worst);
}

static void summary_open(FILE *out, const char *size, enum ruling_tone tone, const char *headline)
{
    fprintf(out, "<section class='verdict %s %s'><h2><svg viewBox='0 0 24 24'>", size,
            tones[tone].class_name);
    fprintf(out, "<circle cx=12 cy=12 r=12 /><path d='%s'/></svg>%s</h2>\n", tones[tone].sign,
            headline);
}

static void summary_print_subject(FILE *out, const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    const struct job *job = record->job;
    fputs("<p class=subject>", out);
    exhibit_badge(out, exhibit);
    if (exhibit->name) {
        markup_element(out, "b", "%s", exhibit->name);
        fputs(" &middot; ", out);
    }
    if (job->play != PLAY_BENCHMARK)
        fputs(job->play == PLAY_CHECK ? "muster check &middot; " : "muster hosts &middot; ", out);
    for (size_t i = 0; i < job->collective_count && job->play == PLAY_BENCHMARK; i++)
        fprintf(out, "%s%s", collectives[job->collectives[i]].name,
                i + 1 < job->collective_count ? ", " : " &middot; ");
    markup_text(out, "%s backend", record->backend);
    if (record->started && !exhibit->is_log)
        fprintf(out, " &middot; %s", markup_moment(record->started).text);
    fputs("</p>\n", out);
}

static void summary_print_bad_hosts(FILE *out, const struct record *record, enum health health)
{
    struct host_list hosts = {0};
    for (size_t i = 0; i < record->job->host_count; i++)
        if (record->hosts[i].health == health)
            record_list_host(&hosts, (int)i);
    char *names = record_name_hosts(record, &hosts, MOST_NAMES);
    if (hosts.count)
        markup_element(out, "li", "%zu host%s %s: %s.", hosts.count,
                       hosts.count == 1 ? " is" : "s are",
                       health == HEALTH_BAD ? "bad" : "neither cleared nor convicted", names);
    free(names);
    free(hosts.indices);
}

static void summary_print_errors(FILE *out, const struct record *record)
{
    size_t errors = 0;
    if (record->error.message)
        markup_element(out, "li", "Error: %.*s", (int)strcspn(record->error.message, "\n"),
                       record->error.message);
    for (size_t i = 0; i < record->finding_count; i++) {
        const struct finding *finding = &record->findings[i];
        if (finding->severity != SEVERITY_ERROR || errors++ >= MOST_GROUNDS)
            continue;
        char *names = record_name_hosts(record, &finding->hosts, MOST_NAMES);
        markup_element(out, "li", "Error: %s%s%s", names, *names ? ": " : "", finding->message);
        free(names);
    }
    if (errors > MOST_GROUNDS)
        fprintf(out, "<li>The findings hold %zu more.</li>", errors - MOST_GROUNDS);
}

static void summary_print_grounds(FILE *out, const struct exhibit *exhibit, struct ruling *ruling)
{
    const struct record *record = exhibit->record;
    json_t *criteria = exhibit_criteria(exhibit), *line;
    size_t i;
    fputs("<ul class=grounds>", out);
    if (record->job->play == PLAY_CHECK) {
        summary_print_bad_hosts(out, record, HEALTH_BAD);
        summary_print_bad_hosts(out, record, HEALTH_UNKNOWN);
    }
    summary_print_errors(out, record);
    if (ruling->tone == RULING_FAILED && record->status == STATUS_INTERRUPTED)
        fputs("<li>The run was also interrupted.</li>", out);
    json_array_foreach (ruling->reservations, i, line)
        markup_element(out, "li", "%s", json_string_value(line));
    json_array_foreach (criteria, i, line)
        markup_element(out, "li", "Criterion: %s.", json_string_value(line));
    fputs("</ul>\n", out);
    json_decref(criteria);
}

static void summary_tile(FILE *out, const char *figure, const char *unit, char *meaning)
{
    fprintf(out, "<li><b>%s</b> %s", figure, unit);
    markup_element(out, "span", "%s", meaning);
    free(meaning);
}

static void summary_count_tile(FILE *out, long long count, const char *unit, char *meaning)
{
    struct markup_word figure;
    snprintf(figure.text, sizeof(figure.text), "%lld", count);
    summary_tile(out, figure.text, unit, meaning);
}

/* The figure that was graded, or else the one that would be: of several sweeps, the first's. */
static void summary_print_speed(FILE *out, const struct record *record)
{
    const struct verdict *verdict = &record->verdict;
    size_t index = verdict->busbw > 0 ? verdict->sweep : 0;
    if (index >= record->sweep_count)
        return;
    struct curve_set set;
    curve_trace(&record->sweeps[index], &set);
    const struct curve *curve = curve_fastest(&set);
    if (curve) {
        const struct curve_point *best = curve_best(curve);
        bool is_graded = verdict->busbw > 0;
        summary_tile(out, markup_figure(is_graded ? verdict->busbw : best->busbw).text, "GB/s",
                     xasprintf("%s busbw at %s%s",
                               collectives[record->sweeps[index].collective].name,
                               markup_size(is_graded ? verdict->size : best->point.size).text,
                               record->sweep_count == 1 ? ""
                               : is_graded              ? ", the worst sweep"
                                                        : ", the first sweep"));
    }
    curve_free(&set);
    if (verdict->peak > 0 && verdict->busbw > 0) {
        struct markup_word percent;
        snprintf(percent.text, sizeof(percent.text), "%.1f%%",
                 verdict_shown_percent(verdict->percent));
        summary_tile(out, percent.text, "",
                     xasprintf("of the peak: %s", verdict_grade_name(verdict->grade)));
    }
}

static void summary_print_tiles(FILE *out, const struct exhibit *exhibit)
{
    const struct record *record = exhibit->record;
    const struct job *job = record->job;
    struct markup_word of_all;
    snprintf(of_all.text, sizeof(of_all.text), "of %zu", job->host_count);
    fputs("<ul class=tiles>", out);
    summary_print_speed(out, record);
    if (!exhibit->is_log)
        summary_count_tile(out, (long long)exhibit->tested.count, of_all.text,
                           xstrdup(job->play == PLAY_CENSUS ? "hosts surveyed" : "hosts tested"));
    for (int turn = HEALTH_GOOD; turn <= HEALTH_BAD + 1 && job->play == PLAY_CHECK; turn++) {
        enum health health = turn > HEALTH_BAD ? HEALTH_UNKNOWN : turn;
        long long count = 0;
        for (size_t i = 0; i < job->host_count; i++)
            count += record->hosts[i].health == health;
        summary_count_tile(out, count, "", xstrdup(health_names[health]));
    }
    int64_t wrong = UNKNOWN;
    for (size_t i = 0; i < record->sweep_count; i++)
        if (record->sweeps[i].wrong != UNKNOWN)
            wrong = MAX(wrong, 0) + MIN(record->sweeps[i].wrong, INT64_MAX - MAX(wrong, 0));
    if (wrong != UNKNOWN)
        summary_count_tile(out, wrong, wrong && exhibit->is_log ? "or more" : "",
                           xasprintf("wrong value%s", text_plural(wrong)));
    if (record->started && record->ended >= record->started && !exhibit->is_log &&
        record->status != STATUS_PLANNED)
        summary_tile(out, markup_duration(record->ended - record->started).text, "",
                     xstrdup("duration"));
    fputs("</ul>\n", out);
}

void summary_print(FILE *out, const struct exhibit *exhibits, size_t count)
{
    if (count > 1) {
        enum ruling_tone worst;
        char *headline = summary_weigh(exhibits, count, &worst);
        summary_open(out, "main", worst, headline);
        fputs("</section>\n", out);
        free(headline);
    }
    for (size_t i = 0; i < count; i++) {
        struct ruling ruling = ruling_make(&exhibits[i]);
        summary_open(out, count > 1 ? "each" : "main", ruling.tone, ruling.headline);
        summary_print_subject(out, &exhibits[i]);
        summary_print_grounds(out, &exhibits[i], &ruling);
        summary_print_tiles(out, &exhibits[i]);
        fputs("</section>\n", out);
        json_decref(ruling.reservations);
    }
}
