#include "coord/run/cursor.h"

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

void cursor_start(struct cursor *cursor)
{
    if (!collectives[cursor->collective].takes_op)
        cursor->ops = 1U << OP_NONE;
    cursor->type = next_bit(cursor->types, 0);
    cursor->op = next_op(cursor, 0);
    cursor->root = first_root(cursor);
    cursor->bytes = cursor->job->min_bytes;
    cursor->cycle = 0;
}

static bool next_size(struct cursor *cursor, bool is_time_up)
{
    const struct job *job = cursor->job;
    uint64_t next;
    bool overflows = job->step_factor > 1
                         ? __builtin_mul_overflow(cursor->bytes, job->step_factor, &next)
                         : __builtin_add_overflow(cursor->bytes, job->step_bytes, &next);
    bool fits = !overflows && next <= cursor->max_bytes;
    cursor->bytes = fits ? next : job->min_bytes;
    if (fits && cursor->bytes > job->min_bytes)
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
    collective_fit(cursor->collective, &cursor->job->traffic, ranks, bytes, &point);
    return point;
}
