/* Step 5 of a check: each GPU of a convicted host with one of a good host, to name the GPU or the
 * NIC that it uses. One at a time, since together they would share the host's links. */
#include <stdlib.h>

#include "coord/check/alone.h"
#include "coord/dialect.h"
#include "coord/run/checkup.h"
#include "proto/text.h"

/* A GPU is blamed only if it does badly this many times. */
enum { TRIES = 2 };

struct suspect {
    int host, gpus;
    struct reading *readings; /* each GPU's best */
    bool *blamed;
    int try, next; /* the GPU in hand; `gpus` once it is done with */
    int group;     /* in the round in hand, or UNKNOWN */
};

struct checkup_gpus {
    struct suspect *suspects;
    size_t count;
};

void checkup_gpus_free(struct checkup_gpus *gpus)
{
    for (size_t i = 0; gpus && i < gpus->count; i++) {
        free(gpus->suspects[i].readings);
        free(gpus->suspects[i].blamed);
    }
    if (gpus)
        free(gpus->suspects);
    free(gpus);
}

static void list_suspects(struct checkup *checkup)
{
    struct checkup_gpus *state = checkup->gpus = xcalloc(1, sizeof(*state));
    for (int i = 0; i < checkup->staff.host_count; i++) {
        int gpus = (int)checkup->staff.hosts[i].posts.count;
        if (checkup->record->hosts[i].health != HEALTH_BAD || gpus < 2 ||
            checkup->staff.hosts[i].is_out)
            continue;
        *APPEND(state->suspects, state->count) =
            (struct suspect){.host = i,
                             .gpus = gpus,
                             .readings = xcalloc(gpus, sizeof(struct reading)),
                             .blamed = xcalloc(gpus, sizeof(bool)),
                             .group = UNKNOWN};
        checkup->rounds_planned = MAX(checkup->rounds_planned, gpus);
    }
}

static void name_gpus(struct record *record, const struct suspect *suspect, double healthy)
{
    struct record_host *host = &record->hosts[suspect->host];
    struct text_builder builder;
    FILE *out = text_begin(&builder);
    fputs(host->reason, out);
    host->bad_gpus = json_array();
    for (int i = 0; i < suspect->gpus; i++) {
        const struct reading *reading = &suspect->readings[i];
        int device = record->job->first_device + i;
        if (!suspect->blamed[i])
            continue;
        json_array_append_new(host->bad_gpus, json_integer(device));
        if (reading->fault)
            fprintf(out, "; %s %d %s", dialect_of(record->backend)->device, device,
                    reading_fault_text(reading->fault));
        else
            fprintf(out, "; %s %d or its NIC is slow: %.4g GB/s, where its others reach %.4g",
                    dialect_of(record->backend)->device, device, reading->busbw, healthy);
    }
    if (!json_array_size(host->bad_gpus))
        fprintf(out, "; no one %s stands out", dialect_of(record->backend)->device);
    record_set_health(record, suspect->host, HEALTH_BAD, text_end(&builder));
}

static void take_reading(struct checkup *checkup, struct suspect *suspect, struct reading reading)
{
    struct reading *best = &suspect->readings[suspect->next];
    if (!suspect->try || (!reading.fault && (best->fault || reading.busbw > best->busbw)))
        *best = reading;
    for (suspect->next++;; suspect->next = 0) {
        while (suspect->try && suspect->next < suspect->gpus && !suspect->blamed[suspect->next])
            suspect->next++;
        if (suspect->next < suspect->gpus)
            return;
        double healthy = alone_judge_gpus(suspect->readings, suspect->gpus,
                                          checkup->record->job->check.tolerance, suspect->blamed);
        if (++suspect->try == TRIES) {
            name_gpus(checkup->record, suspect, healthy);
            return;
        }
    }
}

bool checkup_gpus(struct checkup *checkup)
{
    if (!checkup->rounds)
        list_suspects(checkup);
    struct suspect *suspects = checkup->gpus->suspects;
    size_t count = checkup->gpus->count;
    struct reading reading;
    for (size_t i = 0; i < count; i++)
        if (suspects[i].group != UNKNOWN &&
            trial_reading(checkup->trial, suspects[i].group, &reading))
            take_reading(checkup, &suspects[i], reading);

    bool *taken = xcalloc(checkup->staff.host_count, sizeof(bool));
    for (int i = 0; i < checkup->staff.host_count; i++)
        taken[i] = !checkup_is_cleared(checkup, i);
    int groups = 0;
    for (size_t i = 0; i < count; i++) {
        struct suspect *suspect = &suspects[i];
        bool is_done = suspect->try == TRIES || checkup->staff.hosts[suspect->host].is_out;
        int partner = is_done ? NO_HOST : checkup_partner(checkup, suspect->host, taken);
        suspect->group = partner == NO_HOST ? UNKNOWN : groups++;
        if (partner == NO_HOST)
            continue;
        if (groups == 1)
            trial_begin(checkup->trial,
                        (struct trial_plan){"gpus", ALL_REDUCE, true, &checkup->size, 0});
        taken[partner] = true;
        trial_add(checkup->trial, (int[]){suspect->host, partner}, 2, suspect->next);
    }
    free(taken);
    return groups;
}
