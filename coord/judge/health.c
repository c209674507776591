#include "coord/judge/health.h"

#include <stdlib.h>
#include <string.h>

/* The rules say that a host crashed or hung. The rounds have the words of its latest failure. */
static void health_quote_faults(struct record *record)
{
    bool *quoted = xcalloc(record->job->host_count, sizeof(bool));
    for (size_t i = record->round_count; i-- > 0;) {
        for (size_t j = 0; j < record->rounds[i].group_count; j++) {
            const struct round_group *group = &record->rounds[i].groups[j];
            for (size_t k = 0; group->fault && k < group->hosts.count; k++) {
                int index = group->hosts.indices[k];
                const struct record_host *host = &record->hosts[index];
                if (quoted[index] || host->health == HEALTH_GOOD || !host->reason ||
                    strcmp(group->fault, "lost") == 0 || !strstr(host->reason, group->fault))
                    continue;
                quoted[index] = true;
                record_set_health(record, index, host->health,
                                  xasprintf("%s (%s)", host->reason, group->message));
            }
        }
    }
    free(quoted);
}

void health_judge(struct record *record)
{
    const char *ending = record->status == STATUS_INTERRUPTED ? "the check was interrupted"
                         : record->status == STATUS_ERROR     ? "the check itself failed"
                                                              : "the check ran past its deadline";
    health_quote_faults(record);
    /* An agent tells of a worker that would not die only when the run is over. */
    for (size_t i = 0; i < record->finding_count; i++) {
        const struct finding *finding = &record->findings[i];
        for (size_t j = 0; j < finding->hosts.count && !strcmp(finding->id, "worker-stuck"); j++)
            if (record->hosts[finding->hosts.indices[j]].health != HEALTH_BAD)
                record_set_health(record, finding->hosts.indices[j], HEALTH_BAD,
                                  xstrdup(finding->message));
    }
    for (int i = 0; i < (int)record->job->host_count; i++) {
        const struct record_host *host = &record->hosts[i];
        if (!host->reason)
            record_set_health(record, i, HEALTH_UNKNOWN, xasprintf("undecided: %s", ending));
        /* A coordinator that was suspended or cut off sees hosts fail that are well. */
        if (host->health == HEALTH_BAD && record->status == STATUS_ERROR)
            record_set_health(record, i, HEALTH_UNKNOWN,
                              xasprintf("%s, but %s", host->reason, ending));
        if ((host->health == HEALTH_BAD || host->health == HEALTH_UNKNOWN) &&
            record->status == STATUS_PASSED)
            record->status = STATUS_FAILED;
    }
}
