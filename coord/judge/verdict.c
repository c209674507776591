/* Each sweep is assessed alone, and the worst assessment is the verdict. */
#include "coord/judge/verdict.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "coord/judge/causes.h"
#include "coord/judge/ceiling.h"
#include "coord/judge/dip.h"
#include "proto/text.h"

#define EXCELLENT_PERCENT 90
#define ACCEPTABLE_PERCENT 80
#define LEVEL_GAIN 0.1
/* Under this, a time is latency on any link that is worth grading. */
#define SMALL_BYTES (1000 * 1000)

/* From the best to the worst. From OUTCOME_UNJUDGED on, they fail a run. */
enum outcome {
    OUTCOME_NONE,
    OUTCOME_NO_RULE, /* fails only where nothing else could be graded */
    OUTCOME_EXCELLENT,
    OUTCOME_ABOVE,
    OUTCOME_ACCEPTABLE,
    OUTCOME_UNJUDGED,
    OUTCOME_SHORT,
};

struct assessment {
    enum outcome outcome;
    size_t sweep;
    uint64_t size;
    double busbw, percent;
    struct ceiling ceiling;
    char reason[2048]; /* remarks, parted by "; " */
};

const char *verdict_grade_name(enum grade grade)
{
    static const char *const names[] = {"none", "excellent", "acceptable", "investigate",
                                        "ungraded"};
    return names[grade];
}

static void PRINTF_LIKE(2, 3) verdict_remark(struct assessment *assessment, const char *format, ...)
{
    char remark[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(remark, sizeof(remark), format, args);
    va_end(args);
    size_t used = strlen(assessment->reason);
    snprintf(assessment->reason + used, sizeof(assessment->reason) - used, "%s%s", used ? "; " : "",
             remark);
}

/* The links are the same whatever the type, so the fastest curve shows what they can do. */
static const struct curve *verdict_fastest(const struct curve_set *set)
{
    const struct curve *fastest = NULL;
    double most = 0;
    for (const struct curve *curve = set->curves; curve < set->curves + set->count; curve++) {
        double busbw = curve_best(curve)->busbw;
        if (busbw > most) {
            most = busbw;
            fastest = curve;
        }
    }
    return fastest;
}

static void verdict_assess_above(struct record *record, struct assessment *assessment)
{
    const struct sweep *sweep = &record->sweeps[assessment->sweep];
    if (assessment->ceiling.kind == CEILING_NEEDS_RING) {
        bool is_nccl = strcmp(record->backend, "cpu") != 0 && strcmp(record->backend, "hccl") != 0;
        assessment->outcome = OUTCOME_ABOVE;
        assessment->ceiling.caveat = NULL;
        verdict_remark(assessment, "the figure is above the peak, %s",
                       !is_nccl ? "which is therefore not this run's limit"
                       : sweep->hosts == 1
                           ? "which bounds only the Ring algorithm (NCCL_ALGO=Ring)"
                           : "as it can be when Tree or NVLS reduces within each "
                             "host first: set NCCL_ALGO=Ring to measure the network");
        return;
    }
    /* A peak that the user set has been met. One that Muster counted has been disproved. */
    if (record->job->peak.kind == PEAK_AUTO)
        assessment->outcome = OUTCOME_ABOVE;
    struct error text;
    error_format(&text,
                 "the peak is too low: %s reached %.4g GB/s, which links of %.4g GB/s cannot carry",
                 collectives[sweep->collective].name, assessment->busbw, assessment->ceiling.busbw);
    verdict_remark(assessment, "%s", text.text);
    record_add_finding(
        record, "peak-too-low", SEVERITY_WARNING, UNKNOWN, text.text, assessment->ceiling.basis,
        "check the number and the rate of the NICs, and whether NVLink joins the hosts");
}

static void verdict_assess_shortfall(const struct curve *curve, struct assessment *assessment)
{
    const struct curve_point *last = &curve->points[curve->count - 1];
    struct curve_label size = curve_label(last->point.size);
    double gain = curve_gain(curve, last);
    bool is_climbing = gain > LEVEL_GAIN, is_small = isnan(gain) && last->point.size < SMALL_BYTES;
    if (is_climbing)
        verdict_remark(assessment,
                       "busbw was still rising, by %.0f%% on its last doubling to %s: raise -e",
                       gain * 100, size.text);
    else if (is_small)
        verdict_remark(assessment, "a message of %s measures latency: raise -e", size.text);
    else if (isnan(gain))
        verdict_remark(assessment,
                       "the sizes span no doubling, so larger messages than %s may be faster: "
                       "sweep with -b, -e and -f 2",
                       size.text);
    if (assessment->outcome == OUTCOME_SHORT && (is_climbing || is_small))
        assessment->outcome = OUTCOME_UNJUDGED;
}

static void verdict_mention_slowest(const struct curve_set *set, struct assessment *assessment)
{
    const struct curve_point *slowest = curve_best(&set->curves[0]);
    for (size_t i = 1; i < set->count; i++)
        if (curve_best(&set->curves[i])->busbw < slowest->busbw)
            slowest = curve_best(&set->curves[i]);
    if (slowest->busbw < assessment->busbw * EXCELLENT_PERCENT / 100)
        verdict_remark(
            assessment,
            "this is the fastest type, op and root: the slowest, with %s, reached %.4g GB/s",
            datatypes[slowest->point.type].name, slowest->busbw);
}

static void verdict_assess(struct record *record, const struct curve_set *set,
                           struct assessment *assessment)
{
    const struct sweep *sweep = &record->sweeps[assessment->sweep];
    const struct curve *curve = verdict_fastest(set);
    assessment->outcome = OUTCOME_UNJUDGED;
    if (!curve) {
        verdict_remark(assessment, "nothing crossed between ranks%s",
                       sweep->ranks == 1 ? ": there was only one" : "");
        return;
    }
    const struct curve_point *best = curve_best(curve);
    struct ceiling *ceiling = &assessment->ceiling;
    struct error err;
    assessment->busbw = best->busbw;
    assessment->size = best->point.size;
    if (ceiling_find(record, sweep, &best->point, ceiling, &err)) {
        assessment->outcome = ceiling->no_rule ? OUTCOME_NO_RULE : OUTCOME_UNJUDGED;
        *ceiling = (struct ceiling){0};
        verdict_remark(assessment, "%s", err.text);
        return;
    }
    /* Exactly 90% must not come out a hair under it. */
    double percent = assessment->percent = round(best->busbw / ceiling->busbw * 1e11) / 1e9;
    assessment->outcome = percent >= EXCELLENT_PERCENT    ? OUTCOME_EXCELLENT
                          : percent >= ACCEPTABLE_PERCENT ? OUTCOME_ACCEPTABLE
                                                          : OUTCOME_SHORT;
    if (percent > 100 && ceiling->kind != CEILING_PUBLISHED)
        verdict_assess_above(record, assessment);
    else if (percent < EXCELLENT_PERCENT)
        verdict_assess_shortfall(curve, assessment);
    if (ceiling->caveat)
        verdict_remark(assessment, "%s", ceiling->caveat);
    verdict_mention_slowest(set, assessment);
    if (record->job->input_count)
        verdict_remark(assessment, "a saved table has one time for all ranks, usually their mean, "
                                   "and the slowest may have taken longer");
}

/* A run that did not finish has failed already, for a reason that these would only hide. */
static enum severity verdict_failure(const struct record *record)
{
    bool finished = record->status == STATUS_PASSED || record->status == STATUS_FAILED;
    return finished ? SEVERITY_ERROR : SEVERITY_NOTE;
}

static void verdict_report(struct record *record, const struct assessment *assessment,
                           enum severity severity)
{
    const char *name = collectives[record->sweeps[assessment->sweep].collective].name;
    struct error text;
    if (assessment->outcome == OUTCOME_SHORT) {
        json_t *causes =
            causes_list(record, &record->sweeps[assessment->sweep], assessment->percent);
        char *fix = xasprintf("look first for %s",
                              json_string_value(json_array_get(causes, 0)) ?: "a slow host");
        error_format(&text, "%s reached %.4g GB/s, %.1f%% of the peak of %.4g", name,
                     assessment->busbw, verdict_shown_percent(assessment->percent),
                     assessment->ceiling.busbw);
        record_add_finding(record, "below-peak", severity, UNKNOWN, text.text,
                           assessment->ceiling.basis, fix);
        free(fix);
        json_decref(causes);
    } else {
        /* The first remark is the one that decided. */
        const char *end = strstr(assessment->reason, "; ") ?: strchr(assessment->reason, '\0');
        error_format(&text, "%s could not be graded: %.*s", name, (int)(end - assessment->reason),
                     assessment->reason);
        record_add_finding(record, "ungraded", severity, UNKNOWN, text.text, NULL,
                           record->job->peak.kind == PEAK_AUTO && !assessment->ceiling.busbw
                               ? "give the peak yourself, as in --peak 200 or --peak 8x200G"
                               : NULL);
    }
}

static void verdict_hold_to_minimum(struct record *record, const struct sweep *sweep,
                                    const struct curve_set *set)
{
    const struct curve *curve = verdict_fastest(set);
    const struct curve_point *best = curve ? curve_best(curve) : NULL;
    double least = record->job->min_busbw;
    if ((best && best->busbw >= least * (1 - 1e-9)) ||
        (!sweep->complete && verdict_failure(record) != SEVERITY_ERROR))
        return;
    struct error text, evidence;
    error_format(&text, "%s reached %.6g GB/s of busbw, under --min-busbw %g",
                 collectives[sweep->collective].name, best ? best->busbw : 0, least);
    if (best)
        error_format(&evidence, "its best large message was %s",
                     curve_label(best->point.size).text);
    record_add_finding(record, "below-min-busbw", verdict_failure(record), UNKNOWN, text.text,
                       best ? evidence.text : "nothing crossed between ranks",
                       "--peak lists the likely causes of a shortfall");
}

static bool verdict_has_wrong_values(const struct record *record)
{
    bool wrong = false;
    for (size_t i = 0; i < record->sweep_count; i++)
        wrong |= record->sweeps[i].wrong > 0 || record->sweeps[i].failed_checks > 0;
    for (size_t i = 0; i < record->rank_count; i++)
        wrong |= record->ranks[i].wrong > 0;
    return wrong;
}

static bool verdict_has_finding(const struct record *record, const char *id)
{
    for (size_t i = 0; i < record->finding_count; i++)
        if (strcmp(record->findings[i].id, id) == 0)
            return true;
    return false;
}

static void verdict_conclude(struct record *record, struct assessment *worst, bool unchecked)
{
    static const enum grade grades[] = {
        [OUTCOME_NONE] = GRADE_UNGRADED,         [OUTCOME_NO_RULE] = GRADE_UNGRADED,
        [OUTCOME_EXCELLENT] = GRADE_EXCELLENT,   [OUTCOME_ABOVE] = GRADE_UNGRADED,
        [OUTCOME_ACCEPTABLE] = GRADE_ACCEPTABLE, [OUTCOME_UNJUDGED] = GRADE_UNGRADED,
        [OUTCOME_SHORT] = GRADE_INVESTIGATE,
    };
    struct verdict *verdict = &record->verdict;
    *verdict =
        (struct verdict){.grade = grades[worst->outcome],
                         .peak = worst->ceiling.busbw,
                         .busbw = worst->busbw,
                         .percent = worst->percent,
                         .sweep = worst->sweep,
                         .size = worst->size,
                         .basis = worst->ceiling.busbw ? text_clean(worst->ceiling.basis) : NULL};
    const char *overruled = NULL;
    if (verdict_has_wrong_values(record)) {
        verdict->grade = GRADE_INVESTIGATE;
        overruled = "wrong values were received, which outranks any speed";
        if (!verdict_has_finding(record, "wrong-values"))
            record_add_finding(record, "wrong-values", SEVERITY_ERROR, UNKNOWN, overruled, NULL,
                               "run subsets of the hosts to find the one that does the damage");
    } else if (verdict_failure(record) != SEVERITY_ERROR) {
        verdict->grade = GRADE_UNGRADED;
        overruled = "the run did not finish";
    } else if (worst->outcome == OUTCOME_NONE) {
        overruled = "there is no table to grade";
    } else if (worst->outcome == OUTCOME_SHORT || worst->outcome == OUTCOME_ACCEPTABLE) {
        verdict->causes = causes_list(record, &record->sweeps[worst->sweep], worst->percent);
    }
    if (unchecked)
        verdict_remark(worst, "values went unchecked, so this says nothing of correctness");
    if (overruled || *worst->reason)
        verdict->reason = text_clean(overruled ?: worst->reason);
}

/* Returns whether the values behind its figure went unchecked, and if so adds a note. */
static bool verdict_note_unchecked(struct record *record, const struct curve_set *set)
{
    const struct curve *curve = verdict_fastest(set);
    if (!curve || curve_best(curve)->checked)
        return false;
    record_add_finding(record, "unchecked", SEVERITY_NOTE, UNKNOWN,
                       "values went unchecked, so only speed was judged", NULL,
                       "run with -c 1 before accepting the hardware");
    return true;
}

static void verdict_weigh(struct record *record, size_t sweep, const struct curve_set *set,
                          struct assessment *worst)
{
    struct assessment assessment = {.sweep = sweep};
    verdict_assess(record, set, &assessment);
    bool is_failure = assessment.outcome >= OUTCOME_UNJUDGED;
    if (verdict_failure(record) == SEVERITY_ERROR &&
        (is_failure || assessment.outcome == OUTCOME_NO_RULE))
        verdict_report(record, &assessment, is_failure ? SEVERITY_ERROR : SEVERITY_NOTE);
    if (assessment.outcome > worst->outcome ||
        (assessment.outcome == worst->outcome && assessment.percent < worst->percent))
        *worst = assessment;
}

void verdict_judge(struct record *record)
{
    const struct job *job = record->job;
    bool has_peak = job->peak.kind != PEAK_NONE, unchecked = false, has_rows = false;
    struct assessment worst = {0};
    for (size_t i = 0; i < record->sweep_count; i++) {
        const struct sweep *sweep = &record->sweeps[i];
        if (!sweep->row_count)
            continue;
        has_rows = true;
        struct curve_set set;
        curve_trace(sweep, &set);
        if (job->diagnose)
            dip_judge(record, sweep, &set);
        if (job->min_busbw)
            verdict_hold_to_minimum(record, sweep, &set);
        if (has_peak)
            verdict_weigh(record, i, &set, &worst);
        if (has_peak || job->min_busbw)
            unchecked |= verdict_note_unchecked(record, &set);
        curve_free(&set);
    }
    bool nothing_judged = has_peak ? worst.outcome <= OUTCOME_NO_RULE : job->min_busbw && !has_rows;
    if (nothing_judged && verdict_failure(record) == SEVERITY_ERROR)
        record_add_finding(record, "ungraded", SEVERITY_ERROR, UNKNOWN,
                           has_peak ? "nothing could be held to --peak"
                                    : "there is no table to hold to --min-busbw",
                           has_rows ? worst.reason : "no row was measured",
                           "judge a table of all_reduce");
    if (has_peak)
        verdict_conclude(record, &worst, unchecked);
}

double verdict_shown_percent(double percent)
{
    return floor(percent * 10 + 1e-6) / 10;
}
