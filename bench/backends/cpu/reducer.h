/* The arithmetic of one type and op, as NCCL does it. Each rank's input is prepared (multiplied,
 * for mulsum and for avg on floats), inputs are combined, and the total is finished (divided, for
 * avg on integers). Every step rounds or wraps to the type.
 *
 * Lengths are in bytes. A result may replace an operand exactly, but may not overlap it. */
#pragma once

#include <stddef.h>

#include "proto/datatype.h"

typedef void reducer_pairwise(void *to, const void *first, const void *second, size_t bytes);
typedef void reducer_scalar(void *to, const void *from, uint64_t operand, size_t bytes);

struct reducer {
    reducer_pairwise *combine; /* two prepared values or partial results; NULL for OP_NONE */
    reducer_scalar *multiply;  /* NULL where preparing is only copying */
    reducer_scalar *divide;    /* NULL where there is nothing to finish */
    uint64_t operand;
};

/* The factor is for OP_MULSUM. */
struct reducer reducer_make(enum datatype type, enum op op, int ranks, uint64_t factor);

void reducer_prepare(const struct reducer *reducer, void *to, const void *input, size_t bytes);
/* Combines a partial result with an input that has not been prepared. */
void reducer_add_input(const struct reducer *reducer, void *to, const void *partial,
                       const void *input, size_t bytes);
void reducer_finish(const struct reducer *reducer, void *total, size_t bytes);
