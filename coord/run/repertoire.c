#include "coord/run/repertoire.h"

#include <stdlib.h>
#include <string.h>

#include "coord/dialect.h"

/* Takes a gap out of what the collective could still run. Returns whether that was anything. */
static bool repertoire_cut(struct repertoire *repertoire, enum collective collective, uint32_t ops,
                           const json_t *gap)
{
    bool is_cut = false;
    if (!(message_int(gap, "collectives") >> collective & 1))
        return false;
    uint32_t types = repertoire->types[collective] & (uint32_t)message_int(gap, "types");
    for (int type = 0; type < TYPE_COUNT; type++) {
        uint32_t *barred = &repertoire->barred[collective][type];
        uint32_t lost = types >> type & 1 ? ops & ~*barred & (uint32_t)message_int(gap, "ops") : 0;
        *barred |= lost;
        is_cut |= lost != 0;
        if (*barred == ops)
            repertoire->types[collective] &= ~(1U << type);
    }
    return is_cut;
}

static void repertoire_refuse(struct fleet *fleet, int host, enum collective collective,
                              const char *why)
{
    const struct job *job = fleet->job;
    bool names_op = collectives[collective].reduces && job->op != JOB_ALL;
    blame_add(fleet->blame, fault_at(FAULT_ERROR, host, UNKNOWN),
              "cannot run %s with -d %s%s%s: %s", collectives[collective].name,
              job->type == JOB_ALL ? "all" : datatypes[job->type].name, names_op ? " -o " : "",
              names_op ? op_names[job->op] : "", why);
}

static void repertoire_note(struct record *record, const char *id, char *message)
{
    record_add_finding(record, id, SEVERITY_NOTE, UNKNOWN, message, NULL, NULL);
    free(message);
}

static void repertoire_narrow(struct repertoire *repertoire, const struct roster *roster,
                              struct fleet *fleet, enum collective collective)
{
    uint32_t ops = collectives[collective].takes_op ? roster->ops : 1U << OP_NONE;
    repertoire->types[collective] = roster->types;
    for (size_t i = 0; i < roster->everyone.count; i++) {
        const struct worker *worker = roster->everyone.members[i];
        const json_t *gaps = json_object_get(worker->reply, "gaps");
        for (size_t j = 0; j < json_array_size(gaps); j++) {
            if (!repertoire_cut(repertoire, collective, ops, json_array_get(gaps, j)))
                continue;
            char *why = message_clean_text(json_array_get(gaps, j), "why");
            if (repertoire->types[collective] || fleet->job->all_collectives)
                repertoire_note(fleet->record, "left-out",
                                xasprintf("some rows are left out of 'all': %s", why));
            else
                repertoire_refuse(fleet, worker->host, collective, why);
            free(why);
        }
        if (repertoire->types[collective] && collectives[collective].is_variant &&
            !(message_int(worker->reply, "native") >> collective & 1)) {
            repertoire->types[collective] = 0;
            blame_add(fleet->blame, fault_at(FAULT_ERROR, worker->host, UNKNOWN),
                      "cannot run %s: it times one of HCCL's own calls, which this host's %s "
                      "backend does not make",
                      collectives[collective].name, fleet->record->backend);
        }
    }
}

static void repertoire_tell_form(struct record *record, const json_t *opened,
                                 enum collective collective)
{
    bool only = message_int(opened, "only_in_place") >> collective & 1;
    if (only || message_int(opened, "never_in_place") >> collective & 1)
        repertoire_note(record, "one-form",
                        xasprintf("the library runs %s only %s, so both halves of a row time that",
                                  collectives[collective].name,
                                  only ? "in place" : "out of place"));
}

/* Ring was forced before the backend was known. A report must not list it where it did nothing. */
static void repertoire_tell_ring(struct fleet *fleet)
{
    if (dialect_of(fleet->record->backend)->ignores_nccl)
        json_object_del(fleet->job->env, "NCCL_ALGO");
    else if (strcmp(fleet->record->backend, "nccl") == 0)
        repertoire_note(fleet->record, "ring-forced", xstrdup(JOB_RING_NOTE));
}

void repertoire_agree(struct repertoire *repertoire, const struct roster *roster,
                      struct fleet *fleet)
{
    const struct job *job = fleet->job;
    bool runs_any = false;
    if (job->is_ring_forced)
        repertoire_tell_ring(fleet);
    for (size_t i = 0; i < job->collective_count; i++) {
        enum collective collective = job->collectives[i];
        repertoire_narrow(repertoire, roster, fleet, collective);
        runs_any |= repertoire->types[collective] != 0;
        if (repertoire->types[collective] && job->format != FORMAT_HCCL)
            repertoire_tell_form(fleet->record, roster->everyone.members[0]->reply, collective);
    }
    if (!runs_any && !fleet->blame->count)
        blame_add(fleet->blame, fault_at(FAULT_ERROR, UNKNOWN, UNKNOWN),
                  "no collective can run with that -d and -o on the %s backend",
                  fleet->record->backend);
}
