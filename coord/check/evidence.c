/* Clears and convicts hosts from the pairs they were in, and says why. */
#include "coord/check/evidence.h"

#include <stdlib.h>

#include "proto/text.h"

#define WIDER_REACH 1.5

enum {
    FEWEST_ALIKE = 3,   /* two hosts have only their own figure to be compared with */
    FEWEST_FIGURES = 4, /* behind a reference; each is there twice, once for each host */
    PASSES_TO_CLEAR = 2,
    FAILURES_TO_CONVICT = 2,
    FAILURES_PAST_DOUBT = 3, /* for slowness, which noise can feign */
};

/* One host's samples, summed up. */
struct tally {
    int passes, failures;
    double passed_sum;
    /* Of those against cleared partners, and faults that the host is known to have caused. */
    int trials, trials_failed, faults, caused;
    double trial_sum;
    bool two_accusers;
    enum reading_fault fault;
};

void evidence_init(struct evidence *evidence, const struct field *fleet, double floor)
{
    int class_count;
    int *classes = reading_classes(fleet, &class_count);
    int *sizes = xcalloc(class_count, sizeof(*sizes));

    *evidence = (struct evidence){
        .tolerance = fleet->tolerance,
        .floor = floor,
        .host_count = fleet->host_count,
        .pool_count = class_count + 1,
        .hosts = xcalloc(fleet->host_count, sizeof(*evidence->hosts)),
        .pools = xcalloc(class_count + 1, sizeof(*evidence->pools)),
    };
    for (int i = 0; i < fleet->host_count; i++) {
        evidence->hosts[i].excluded = fleet->excluded && fleet->excluded[i];
        sizes[classes[i]] += !evidence->hosts[i].excluded;
    }
    for (int i = 0; i < fleet->host_count; i++) {
        struct evidence_host *host = &evidence->hosts[i];

        host->class = classes[i];
        host->pool = sizes[host->class] < FEWEST_ALIKE ? EVIDENCE_MISFITS : host->class + 1;
        host->rank = host->excluded ? RANK_OUT : RANK_SUSPECT;
        struct evidence_pool *pool = &evidence->pools[host->pool];
        if (!host->excluded)
            *APPEND(pool->hosts, pool->count) = i;
    }
    free(sizes);
    free(classes);
}

void evidence_free(struct evidence *evidence)
{
    for (int i = 0; i < evidence->host_count; i++) {
        free(evidence->hosts[i].samples);
        free(evidence->hosts[i].lost);
    }
    for (int i = 0; i < evidence->pool_count; i++)
        free(evidence->pools[i].hosts);
    free(evidence->hosts);
    free(evidence->pools);
}

void evidence_add(struct evidence *evidence, struct host_pair pair, struct reading reading)
{
    struct evidence_host *a = &evidence->hosts[pair.a], *b = &evidence->hosts[pair.b];

    if (reading.fault == READING_OK || reading.fault == READING_WRONG)
        reading.culprit = NO_HOST;
    if (reading.fault != READING_OK)
        reading.busbw = 0;
    *APPEND(a->samples, a->sample_count) = (struct evidence_sample){pair.b, reading};
    *APPEND(b->samples, b->sample_count) = (struct evidence_sample){pair.a, reading};
}

void evidence_lose(struct evidence *evidence, int host, const char *reason)
{
    struct evidence_host *lost = &evidence->hosts[host];

    if (!lost->lost)
        lost->lost = xstrdup(reason);
    lost->cleared = false;
    lost->rank = RANK_OUT;
}

static double reference_of(const struct evidence *evidence, int host)
{
    return evidence->pools[evidence->hosts[host].pool].reference;
}

double evidence_bar(const struct evidence *evidence, int host)
{
    return MAX(evidence->floor, reference_of(evidence, host) * (1 - evidence->tolerance));
}

static bool alike(const struct evidence *evidence, int a, int b)
{
    return evidence->hosts[a].class == evidence->hosts[b].class;
}

/* In a tiny pool one lucky figure can be the anchor and shut out the ordinary ones. That shows when
 * further rounds have brought hardly any more like it. */
static bool stands_alone(const double *figures, int count, double least)
{
    int near = 0;

    for (int i = 0; i < count; i++)
        near += figures[i] >= least;
    return near < 2 * FEWEST_FIGURES;
}

/* The plain median will not do: a quarter of the hosts spoil nearly half the pairs. */
static double find_reference(const struct evidence *evidence, const struct evidence_pool *pool)
{
    size_t room = 0;
    int count = 0, best_count = 0;

    for (size_t i = 0; i < pool->count; i++)
        room += evidence->hosts[pool->hosts[i]].sample_count;
    double *figures = xcalloc(room, sizeof(*figures));
    double *bests = xcalloc(pool->count, sizeof(*bests));

    for (size_t i = 0; i < pool->count; i++) {
        const struct evidence_host *host = &evidence->hosts[pool->hosts[i]];
        int first = count;

        for (size_t j = 0; j < host->sample_count; j++)
            if (host->samples[j].reading.busbw > 0 &&
                alike(evidence, pool->hosts[i], host->samples[j].partner))
                figures[count++] = host->samples[j].reading.busbw;
        /* The very best of many figures is mostly luck: pass over one in five. */
        int own = count - first;
        if (own > 0)
            bests[best_count++] = reading_ranked(figures + first, own, (own - 1) / 5);
    }
    /* The upper median, since up to half the hosts may have met only slow partners. */
    double anchor = reading_ranked(bests, best_count, (best_count - 1) / 2);
    bool lucky =
        room > 2 * pool->count && stands_alone(figures, count, anchor * (1 - evidence->tolerance));
    double reference = reading_median_near(figures, count, anchor,
                                           evidence->tolerance * (lucky ? WIDER_REACH : 1));

    free(figures);
    free(bests);
    return reference;
}

static double best_of(const struct evidence *evidence, int host)
{
    double best = 0;

    for (size_t i = 0; i < evidence->hosts[host].sample_count; i++)
        best = MAX(best, evidence->hosts[host].samples[i].reading.busbw);
    return best;
}

static double find_lead(const struct evidence *evidence, const struct evidence_pool *pool)
{
    double *bests = xcalloc(pool->count, sizeof(*bests));

    for (size_t i = 0; i < pool->count; i++)
        bests[i] = best_of(evidence, pool->hosts[i]);
    double lead = reading_lead(bests, (int)pool->count, pool->reference, evidence->tolerance);

    free(bests);
    return lead;
}

static bool trails(const struct evidence *evidence, int host)
{
    const struct evidence_pool *pool = &evidence->pools[evidence->hosts[host].pool];

    return reading_trails(best_of(evidence, host), pool->reference, pool->lead);
}

/* A misfit with no floor to meet passes by keeping up with its partner's class. */
static bool passes(const struct evidence *evidence, int host, const struct evidence_sample *sample)
{
    double bar = evidence_bar(evidence, host);

    if (bar == 0 && reference_of(evidence, sample->partner) > 0)
        bar = evidence_bar(evidence, sample->partner);
    else if (bar == 0 && reference_of(evidence, host) == 0)
        return false;
    return sample->reading.fault == READING_OK && sample->reading.busbw >= bar;
}

/* Unlike hosts may be slow together, or fail together, with nothing wrong in either. */
static bool fails(const struct evidence *evidence, int host, const struct evidence_sample *sample)
{
    if (!alike(evidence, host, sample->partner) || evidence->hosts[sample->partner].lost ||
        sample->reading.culprit == sample->partner)
        return false;
    return sample->reading.fault != READING_OK ||
           sample->reading.busbw < evidence_bar(evidence, host);
}

static struct tally tally_of(const struct evidence *evidence, int host)
{
    struct tally tally = {0};
    int accuser = NO_HOST;

    for (size_t i = 0; i < evidence->hosts[host].sample_count; i++) {
        const struct evidence_sample *sample = &evidence->hosts[host].samples[i];
        bool passed = passes(evidence, host, sample), failed = fails(evidence, host, sample);
        bool caused = failed && sample->reading.culprit == host;

        tally.passes += passed;
        tally.failures += failed;
        tally.passed_sum += passed ? sample->reading.busbw : 0;
        if (!(passed || failed) || !(caused || evidence->hosts[sample->partner].cleared))
            continue;
        tally.trials++;
        tally.trial_sum += sample->reading.busbw;
        if (!failed)
            continue;
        tally.trials_failed++;
        tally.caused += caused;
        tally.two_accusers |= accuser != NO_HOST && accuser != sample->partner;
        accuser = sample->partner;
        if (sample->reading.fault != READING_OK) {
            tally.faults++;
            tally.fault = sample->reading.fault;
        }
    }
    return tally;
}

/* The share of passes matters only with --all-pairs, where luck alone would give two. */
static bool clears(const struct tally *tally)
{
    return tally->passes >= PASSES_TO_CLEAR && tally->passes * 2 >= tally->failures &&
           tally->caused < FAILURES_TO_CONVICT;
}

/* Failures with one partner alone could be that partner's, or the link's. */
static void rank_host(struct evidence *evidence, int index)
{
    struct evidence_host *host = &evidence->hosts[index];
    struct tally tally = tally_of(evidence, index);
    bool short_of_bar = tally.trial_sum < tally.trials * evidence_bar(evidence, index);

    host->convicted = tally.caused >= FAILURES_TO_CONVICT ||
                      (!host->cleared && tally.two_accusers &&
                       (short_of_bar || tally.faults >= FAILURES_TO_CONVICT));
    bool past_doubt =
        tally.faults >= FAILURES_TO_CONVICT || tally.trials_failed >= FAILURES_PAST_DOUBT;

    if (host->excluded || host->lost || (host->convicted && past_doubt))
        host->rank = RANK_OUT;
    else if (host->cleared)
        host->rank = RANK_CLEARED;
    else
        host->rank = tally.passes > 0 ? RANK_HOPEFUL : RANK_SUSPECT;
}

void evidence_weigh(struct evidence *evidence)
{
    for (int i = EVIDENCE_MISFITS + 1; i < evidence->pool_count; i++) {
        evidence->pools[i].reference = find_reference(evidence, &evidence->pools[i]);
        evidence->pools[i].lead = find_lead(evidence, &evidence->pools[i]);
    }
    for (int i = 0; i < evidence->host_count; i++) {
        struct tally tally = tally_of(evidence, i);

        evidence->hosts[i].cleared = !evidence->hosts[i].lost && clears(&tally);
    }
    for (int i = 0; i < evidence->host_count; i++)
        rank_host(evidence, i);
}

/* The worst fault that this host met with a cleared partner and that neither is known to have
 * caused. */
static enum reading_fault stray_fault(const struct evidence *evidence, int host)
{
    enum reading_fault worst = READING_OK;

    for (size_t i = 0; i < evidence->hosts[host].sample_count; i++) {
        const struct evidence_sample *sample = &evidence->hosts[host].samples[i];

        if (evidence->hosts[sample->partner].cleared && sample->reading.culprit == NO_HOST)
            worst = MAX(worst, sample->reading.fault);
    }
    return worst;
}

/* Passes do not undo wrong values that no bad host accounts for. */
enum standing evidence_standing(const struct evidence *evidence, int host)
{
    const struct evidence_host *judged = &evidence->hosts[host];

    if (judged->lost || judged->convicted)
        return STANDING_BAD;
    if (judged->cleared && stray_fault(evidence, host) != READING_WRONG && !trails(evidence, host))
        return STANDING_GOOD;
    return STANDING_UNKNOWN;
}

static void print_conviction(FILE *out, const struct evidence *evidence, int host)
{
    struct tally tally = tally_of(evidence, host);
    double reference = reference_of(evidence, host);

    if (tally.faults > 0) {
        fprintf(out, "%s in %d of %d pairs%s", reading_fault_text(tally.fault), tally.faults,
                tally.trials, tally.caused == tally.faults ? "" : " with good hosts");
        if (tally.trials_failed > tally.faults)
            fprintf(out, ", and was slow in %d", tally.trials_failed - tally.faults);
        return;
    }
    double mean = tally.trial_sum / tally.trials;

    fprintf(out, "slow: %.4g GB/s in %d pairs with good hosts, ", mean, tally.trials);
    if (mean < reference * (1 - evidence->tolerance))
        fprintf(out, "%.0f%% under the %.4g GB/s of like hosts", 100 * (1 - mean / reference),
                reference);
    else
        fprintf(out, "under the %.4g GB/s that --peak asks for", evidence->floor);
}

static void print_clearance(FILE *out, const struct evidence *evidence, int host)
{
    struct tally tally = tally_of(evidence, host);
    enum reading_fault stray = stray_fault(evidence, host);

    if (stray == READING_WRONG || trails(evidence, host))
        fputs("cannot decide: ", out);
    fprintf(out, "%.4g GB/s in %d pairs", tally.passed_sum / tally.passes, tally.passes);
    if (trails(evidence, host))
        fprintf(out, ", as on most like hosts, but others reach %.4g GB/s",
                evidence->pools[evidence->hosts[host].pool].lead);
    else if (reference_of(evidence, host) > 0)
        fprintf(out, ", where like hosts reach %.4g GB/s", reference_of(evidence, host));
    else if (evidence->floor > 0)
        fprintf(out, ", where --peak asks for %.4g GB/s", evidence->floor);
    else
        fputs(", which keeps up with unlike hosts (too few are like it to compare)", out);
    if (stray != READING_OK)
        fprintf(out, ", but a pair with another host that passed %s", reading_fault_text(stray));
}

static void print_doubt(FILE *out, const struct evidence *evidence, int index)
{
    const struct evidence_host *host = &evidence->hosts[index];
    enum reading_fault fault = READING_OK;
    int ran = 0, faults = 0;
    double sum = 0;

    for (size_t i = 0; i < host->sample_count; i++) {
        sum += host->samples[i].reading.busbw;
        ran += host->samples[i].reading.fault == READING_OK;
        faults += host->samples[i].reading.fault != READING_OK;
        fault = MAX(fault, host->samples[i].reading.fault);
    }
    fputs("cannot decide: ", out);
    if (host->sample_count == 0)
        fputs("there was no host to pair it with", out);
    else if (host->pool == EVIDENCE_MISFITS)
        fprintf(out, "it takes three like hosts to tell which is at fault%s",
                faults == 0 && evidence->floor == 0 ? ", or --peak to tell that none is" : "");
    else if (tally_of(evidence, index).trials == 0)
        fputs("there was no good host to compare it with", out);
    else
        fputs("its pairs with good hosts were too few or disagree", out);
    if (ran > 0)
        fprintf(out, "; %.4g GB/s in %d pair%s", sum / ran, ran, text_plural(ran));
    if (ran > 0 && sum / ran < evidence->floor)
        fprintf(out, ", under the %.4g GB/s that --peak asks for", evidence->floor);
    else if (ran > 0 && evidence_bar(evidence, index) > 0)
        fprintf(out, ", where %.4g GB/s passes", evidence_bar(evidence, index));
    if (faults > 0)
        fprintf(out, "; %d pair%s %s", faults, text_plural(faults), reading_fault_text(fault));
}

char *evidence_reason(const struct evidence *evidence, int host)
{
    const struct evidence_host *judged = &evidence->hosts[host];
    struct text_builder builder;
    FILE *out = text_begin(&builder);

    if (judged->lost)
        fputs(judged->lost, out);
    else if (judged->excluded)
        fputs("not measured in pairs", out);
    else if (judged->convicted)
        print_conviction(out, evidence, host);
    else if (judged->cleared)
        print_clearance(out, evidence, host);
    else
        print_doubt(out, evidence, host);
    return text_end(&builder);
}

int evidence_partner(const struct evidence *evidence, int host, const bool *taken)
{
    int unlike = NO_HOST;

    for (int step = 1; step < evidence->host_count; step++) {
        int other = (host + step) % evidence->host_count;

        if ((taken && taken[other]) || evidence_standing(evidence, other) != STANDING_GOOD)
            continue;
        if (alike(evidence, host, other))
            return other;
        unlike = other;
    }
    return unlike;
}

/* A cleared misfit has only its own figures to show. */
static double healthy_figure(const struct evidence *evidence, int host)
{
    if (evidence->hosts[host].pool != EVIDENCE_MISFITS || !evidence->hosts[host].cleared)
        return reference_of(evidence, host);
    struct tally tally = tally_of(evidence, host);

    return tally.passed_sum / tally.passes;
}

double evidence_reference(const struct evidence *evidence, int host)
{
    double lowest = 0;

    if (host != NO_HOST)
        return healthy_figure(evidence, host);
    for (int i = 0; i < evidence->host_count; i++) {
        double figure = healthy_figure(evidence, i);

        if (evidence_standing(evidence, i) == STANDING_GOOD && (lowest == 0 || figure < lowest))
            lowest = figure;
    }
    return lowest;
}
