/* The order of a sweep's rows, which is nccl-tests': each type, op and root is a series, and each
 * series goes through the sizes once for each cycle. */
#pragma once

#include "coord/job.h"

struct cursor {
    /* The caller sets these, and calls cursor_start. Neither mask is empty. */
    const struct job *job;
    enum collective collective;
    uint32_t types, ops;
    const uint32_t *barred; /* for each type, ops that it skips, but never all; or NULL */
    int ranks;              /* of the smallest group */
    uint64_t max_bytes;

    enum datatype type;
    enum op op;
    int root;
    uint64_t bytes; /* as asked for, before it is fitted to the collective */
    int64_t cycle;
};

enum cursor_move { CURSOR_SAME_SERIES, CURSOR_NEW_SERIES, CURSOR_END };

void cursor_start(struct cursor *cursor);
/* Under --duration a series goes on until the first cycle that ends with its time up. */
enum cursor_move cursor_next(struct cursor *cursor, bool is_time_up);

/* The present series and those after it. */
int64_t cursor_series_left(const struct cursor *cursor);

/* The present series at some size, for a group of so many ranks. */
struct point cursor_point(const struct cursor *cursor, uint64_t bytes, int ranks);

/* What each of that group's buffers must hold: more than -e, where a count is rounded up. */
uint64_t cursor_buffer_bytes(const struct cursor *cursor, int ranks);
