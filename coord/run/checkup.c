/* muster check: the order of its stages, and whose result a fault is. Only the coordinator's own
 * faults end it. */
#include "coord/run/checkup.h"

#include <stdlib.h>
#include <string.h>

#include "coord/dialect.h"
#include "coord/judge/health.h"
#include "coord/run/play.h"
#include "proto/text.h"

enum { BAR_WIDTH = 20 };

static const struct stage {
    const char *title;
    bool (*next)(struct checkup *checkup);
    int rounds; /* among healthy hosts */
} stages[] = {
    {"each host alone", checkup_alone, 1},      {"hosts in pairs", checkup_pairs, 2},
    {"one GPU at a time", checkup_gpus, 0},     {"all_reduce together", checkup_all_reduce, 1},
    {"alltoall together", checkup_alltoall, 1},
};

/* Other processes can slow a GPU, fill it or keep it to themselves, but cannot spoil its values.
 * Returns whether they may explain the reason, which then says so. */
static bool excuse_busy(const struct checkup *checkup, int host, char **reason)
{
    if (!staff_has_gpus(&checkup->staff) || !health_busy_gpus(&checkup->record->hosts[host]) ||
        strstr(*reason, "wrong value"))
        return false;
    char *excused = xasprintf("GPUs in use: %s", *reason);
    free(*reason);
    *reason = excused;
    return true;
}

void checkup_judge(struct checkup *checkup, int host, enum standing standing, char *reason)
{
    if (standing == STANDING_BAD && excuse_busy(checkup, host, &reason))
        standing = STANDING_UNKNOWN;
    free(checkup->cleared[host]);
    checkup->cleared[host] = standing == STANDING_GOOD ? reason : NULL;
    if (standing != STANDING_GOOD)
        record_set_health(checkup->record, host,
                          standing == STANDING_BAD ? HEALTH_BAD : HEALTH_UNKNOWN, reason);
}

void checkup_report_link(struct checkup *checkup, struct host_pair ends, struct reading reading,
                         double reference)
{
    struct record *record = checkup->record;
    struct error text;
    if (reading.fault)
        error_format(&text, "%s together", reading_fault_text(reading.fault));
    else
        error_format(&text, "%.4g GB/s, where other pairs reach %.4g", reading.busbw, reference);
    error_prefix(&text, "the path between %s and %s is bad", record->hosts[ends.a].name,
                 record->hosts[ends.b].name);
    for (int end = 0; end < 2; end++)
        record_add_finding(record, "bad-link", SEVERITY_ERROR, end ? ends.b : ends.a, text.text,
                           NULL, "look at the switches and cables that only these two share");
}

/* A host that another run holds, or that is listed twice, may be perfectly well. */
static enum health health_after(const struct job *job, const struct fault *fault)
{
    if (fault->kind == FAULT_HOST && text_starts(fault->message, "busy:"))
        return job->check.skip_busy ? HEALTH_SKIPPED : HEALTH_UNKNOWN;
    return text_starts(fault->message, "is the same agent") ? HEALTH_UNKNOWN : HEALTH_BAD;
}

static void absorb(void *context, const struct fault *fault)
{
    struct checkup *checkup = context;
    struct staff *staff = &checkup->staff;
    int host = fault->host == UNKNOWN ? fault->group->members[0]->host : fault->host;
    struct record_host *entry = &checkup->record->hosts[host];
    trial_absorb(checkup->trial, host, fault, checkup->now);
    if (fault->kind != FAULT_HOST && staff->is_ready && !staff->hosts[host].newcomers.pending)
        return;
    if (!staff->stage && !entry->skipped) {
        entry->skipped = xstrdup(fault->message);
        entry->ranks = 0;
    }
    bool names_gpu = fault->worker && staff_has_gpus(staff) && entry->ranks > 0;
    char *reason = names_gpu ? xasprintf("%s %d: %s", dialect_of(checkup->record->backend)->device,
                                         fault->worker->device, fault->message)
                             : xstrdup(fault->message);
    bool is_excused = fault->kind != FAULT_HOST && excuse_busy(checkup, host, &reason);
    staff_drop(staff, host, is_excused ? HEALTH_UNKNOWN : health_after(checkup->record->job, fault),
               reason, checkup->now);
}

static void *checkup_start(struct team *team)
{
    struct checkup *checkup = xcalloc(1, sizeof(*checkup));
    size_t count = team->fleet->job->host_count;
    staff_init(&checkup->staff, team);
    checkup->record = team->fleet->record;
    checkup->trial = trial_new(&checkup->staff);
    checkup->cleared = xcalloc(count, sizeof(*checkup->cleared));
    checkup->classes = xcalloc(count, sizeof(*checkup->classes));
    checkup->excluded = xcalloc(count, sizeof(*checkup->excluded));
    team->fleet->blame->absorb = absorb;
    team->fleet->blame->context = checkup;
    return checkup;
}

static bool checkup_advance(void *state, int64_t now)
{
    struct checkup *checkup = state;
    struct staff *staff = &checkup->staff;
    checkup->now = now;
    while (!staff->is_ready && team_is_idle(staff->team))
        staff_advance(staff, now);
    if (!staff->is_ready)
        return false;
    checkup->measuring_since = checkup->measuring_since ?: now;
    staff->team->fleet->blame->phase = "sweep";
    while (checkup->stage < ARRAY_LEN(stages)) {
        if (!trial_advance(checkup->trial, now))
            return false;
        if (stages[checkup->stage].next(checkup)) {
            checkup->rounds++;
            continue;
        }
        checkup->stage++;
        checkup->rounds = checkup->rounds_planned = 0;
        checkup->size = (struct sizing){0};
    }
    for (int i = 0; i < staff->host_count; i++)
        if (checkup_is_cleared(checkup, i))
            record_set_health(checkup->record, i, checkup->no_peak ? HEALTH_UNKNOWN : HEALTH_GOOD,
                              xstrdup(checkup->no_peak ?: checkup->cleared[i]));
    return true;
}

/* The time left supposes that rounds take alike, and that nothing more is found. */
static char *checkup_progress(const void *state)
{
    const struct checkup *checkup = state;
    if (!checkup->staff.is_ready || checkup->stage == ARRAY_LEN(stages))
        return xstrdup("surveying the hosts and opening their devices");
    int done = (int)checkup->record->round_count;
    int planned = MAX(checkup->rounds_planned, stages[checkup->stage].rounds);
    int left = 1 + MAX(planned - checkup->rounds, 0);
    for (size_t i = checkup->stage + 1; i < ARRAY_LEN(stages); i++)
        left += checkup->staff.host_count > 1 ? stages[i].rounds : 0;

    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', BAR_WIDTH * done / (done + left));
    if (!done)
        return xasprintf("[%s] %s", bar, stages[checkup->stage].title);
    double spent = (double)(checkup->now - checkup->measuring_since) / SECOND;
    return xasprintf("[%s] %s, round %d; about %.0f s left", bar, stages[checkup->stage].title,
                     checkup->rounds, MAX(spent / (done + 0.5) * (left - 0.5), 1));
}

static void checkup_free(void *state)
{
    struct checkup *checkup = state;
    for (int i = 0; i < checkup->staff.host_count; i++)
        free(checkup->cleared[i]);
    checkup_hosts_free(checkup->hosts);
    checkup_gpus_free(checkup->gpus);
    checkup_fabric_free(checkup->fabric);
    trial_free(checkup->trial);
    staff_free(&checkup->staff);
    free(checkup->cleared);
    free(checkup->no_peak);
    free(checkup->classes);
    free(checkup->excluded);
    free(checkup);
}

const struct play play_check = {.start = checkup_start,
                                .advance = checkup_advance,
                                .free = checkup_free,
                                .progress = checkup_progress};
