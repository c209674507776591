/* Element types and reduction ops, in nccl-tests' order and spelling. The CUDA kernel includes
 * this header too, so it stays valid C++. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum datatype {
    TYPE_INT8,
    TYPE_UINT8,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_HALF,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_BFLOAT16,
    TYPE_F8E4M3,
    TYPE_F8E5M2,
    TYPE_INT16, /* these two are HCCL's */
    TYPE_UINT16,
    TYPE_COUNT
};

/* A bit for each of nccl-tests' types: what `-d all` means, unless the backend says otherwise. */
enum { TYPES_USUAL = (1 << TYPE_INT16) - 1 };

/* OP_NONE is for collectives that only move data; users cannot choose it. */
enum op { OP_SUM, OP_PROD, OP_MAX, OP_MIN, OP_AVG, OP_MULSUM, OP_NONE };
enum { OP_COUNT = OP_NONE };

struct datatype_info {
    const char *name;
    unsigned size; /* bytes */
    bool is_signed;
    unsigned exponent_bits, mantissa_bits; /* both 0 for integers */
};

extern const struct datatype_info datatypes[TYPE_COUNT];
extern const char *const op_names[OP_NONE + 1];

/* Both return -1 for an unknown name. */
int datatype_find(const char *name);
int op_find(const char *name);

/* mulsum sums each rank's values times that rank's factor: 1 on even ranks, 2 on odd ones.
 * Returns the factor as an element of `type`, in the low bits. */
uint64_t op_mulsum_factor(enum datatype type, int rank);
