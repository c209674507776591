#include "agent/logbook.h"

/* NCCL_DEBUG=INFO with every subsystem writes a few megabytes a rank at start-up. */
#define BURST_BYTES (64 << 20)
#define NANOSECONDS_PER_BYTE 250 /* 4 MB/s */
#define BACKLOG_BYTES (8 << 20)

void logbook_remember(struct logbook_tail *tail, const json_t *lines)
{
    size_t count = json_array_size(lines);
    if (!tail->lines)
        tail->lines = json_array();
    for (size_t i = count - MIN(count, LOGBOOK_TAIL_LINES); i < count; i++)
        json_array_append(tail->lines, json_array_get(lines, i));
    while (json_array_size(tail->lines) > LOGBOOK_TAIL_LINES)
        json_array_remove(tail->lines, 0);
}

void logbook_forget(struct logbook_tail *tail)
{
    json_decref(tail->lines);
    tail->lines = NULL;
}

bool logbook_admit(struct logbook_ration *ration, size_t bytes, size_t backlog, int64_t now)
{
    int64_t until = MAX(ration->spent_until, now) + (int64_t)bytes * NANOSECONDS_PER_BYTE;
    if (backlog > BACKLOG_BYTES || until - now > (int64_t)BURST_BYTES * NANOSECONDS_PER_BYTE)
        return false;
    ration->spent_until = until;
    return true;
}
