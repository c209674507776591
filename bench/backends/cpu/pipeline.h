/* A stream that arrives from the previous rank and goes on to the next. Bytes are reduced and
 * passed on as they arrive, so the two links and the arithmetic all work at once. */
#pragma once

#include "bench/backends/cpu/algorithm.h"

enum { PIPELINE_DEPTH = 4, PIPELINE_PIECE_BYTES = 2 * ALGORITHM_AREA_BYTES / PIPELINE_DEPTH };

/* A stretch of the stream: what is received, this rank's input, or the two combined. */
struct piece {
    size_t bytes; /* up to PIPELINE_PIECE_BYTES; may be 0 */
    bool receives, sends;
    const char *input; /* or NULL */
    char *output;      /* or NULL; a combined piece that has one is the finished total */
};

typedef struct piece pipeline_plan(const struct operation *op, size_t index);

/* Runs pieces 0 to count - 1, in order. */
int pipeline_run(const struct operation *op, pipeline_plan *plan, size_t count, struct error *err);
