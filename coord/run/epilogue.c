#include "coord/run/epilogue.h"

#include <stdlib.h>

#define PATIENCE (3 * SECOND)
#define PATIENCE_IN_HASTE (300 * MILLISECOND)

void epilogue_start(struct epilogue *epilogue, struct team *team, bool in_haste, int64_t now)
{
    const struct fleet *fleet = team->fleet;
    struct group *readers = &epilogue->readers;
    for (int i = 0; i < (int)fleet->job->host_count && !fleet->is_survey; i++) {
        struct team_host *host = &team->hosts[i];
        if (!fleet_holds(fleet, i) ||
            !json_object_size(json_object_get(fleet->record->hosts[i].facts, "counters")))
            continue;
        team_dismiss(team, i, now);
        team_spawn(team, i, (int)host->count + 1);
        *APPEND(readers->members, readers->count) = host->workers[host->count - 1];
    }
    team_order(team, readers, json_pack("{s:s}", "do", "counters"), NULL, NULL, now);
    epilogue->deadline = now + (in_haste ? PATIENCE_IN_HASTE : PATIENCE);
}

bool epilogue_finish(struct epilogue *epilogue, struct team *team, int64_t now)
{
    if (epilogue->readers.pending && now < epilogue->deadline)
        return false;
    for (size_t i = 0; i < epilogue->readers.count; i++) {
        const struct worker *reader = epilogue->readers.members[i];
        team->fleet->record->hosts[reader->host].counters_after =
            message_object(reader->reply, "counters");
    }
    return true;
}

void epilogue_free(struct epilogue *epilogue)
{
    free(epilogue->readers.members);
}
