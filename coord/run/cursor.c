#include "coord/run/cursor.h"

#include "coord/sizes.h"

/* The lowest bit of the mask from `from` up, or -1. */
static int next_bit(uint32_t mask, int from)
{
    mask >>= from;
    return mask ? from + __builtin_ctz(mask) : -1;
}

static int next_op(const struct cursor *cursor, int from)
{
    return next_bit(cursor->ops & ~(cursor->barred ? cursor->barred[cursor->type] : 0), from);
}

static int first_root(const struct cursor *cursor)
{
    return collectives[cursor->collective].rooted ? MAX(cursor->job->root, 0) : -1;
}

static struct sizes range_of(const struct cursor *cursor)
{
    return sizes_range(cursor->job, cursor->collective, cursor->ranks, cursor->max_bytes);
}

void cursor_start(struct cursor *cursor)
{
    if (!collectives[cursor->collective].takes_op)
        cursor->ops = 1U << OP_NONE;
    cursor->type = next_bit(cursor->types, 0);
    cursor->op = next_op(cursor, 0);
    cursor->root = first_root(cursor);
    cursor->bytes = range_of(cursor).first;
    cursor->cycle = 0;
}

static bool next_size(struct cursor *cursor, bool is_time_up)
{
    const struct job *job = cursor->job;
    struct sizes sizes = range_of(cursor);
    bool fits = sizes_step(job, &sizes, &cursor->bytes);
    if (fits && cursor->bytes > sizes.first)
        return true;
    cursor->cycle++;
    /* With a step of 0 the one size fits for ever, whatever -N says. */
    return job->duration ? !is_time_up : fits || cursor->cycle != job->cycles;
}

static enum cursor_move next_series(struct cursor *cursor)
{
    cursor->cycle = 0;
    if (cursor->root >= 0 && cursor->job->root == JOB_ALL && ++cursor->root < cursor->ranks)
        return CURSOR_NEW_SERIES;
    cursor->root = first_root(cursor);

    int op = next_op(cursor, (int)cursor->op + 1);
    if (op >= 0) {
        cursor->op = op;
        return CURSOR_NEW_SERIES;
    }
    int type = next_bit(cursor->types, (int)cursor->type + 1);
    if (type < 0)
        return CURSOR_END;
    cursor->type = type;
    cursor->op = next_op(cursor, 0);
    return CURSOR_NEW_SERIES;
}

enum cursor_move cursor_next(struct cursor *cursor, bool is_time_up)
{
    return next_size(cursor, is_time_up) ? CURSOR_SAME_SERIES : next_series(cursor);
}

int64_t cursor_series_left(const struct cursor *cursor)
{
    struct cursor ahead = *cursor;
    int64_t count = 1;
    while (next_series(&ahead) != CURSOR_END)
        count++;
    return count;
}

struct point cursor_point(const struct cursor *cursor, uint64_t bytes, int ranks)
{
    struct point point = {.type = cursor->type, .op = cursor->op, .root = cursor->root};
    sizes_fit(cursor->job, cursor->collective, ranks, bytes, &point);
    return point;
}

uint64_t cursor_buffer_bytes(const struct cursor *cursor, int ranks)
{
    uint64_t most = MAX(cursor->max_bytes, range_of(cursor).last);
    return MAX(most, cursor_point(cursor, most, ranks).size);
}
