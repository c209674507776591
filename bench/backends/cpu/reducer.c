/* One plain loop for each type and op, which the compiler vectorises (see build.mk). */
#include "bench/backends/cpu/reducer.h"

#include "bench/backends/cpu/floats.h"
#include "proto/base.h"

/* Without this, a result that replaces an operand may send the loop down its scalar path. */
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

/* `result` is an expression in a and b, which `load` has widened from `stored` to `wide`. */
#define PAIRWISE(name, stored, wide, load, store, result)                                          \
    static void reducer_##name(void *to, const void *first, const void *second, size_t bytes)      \
    {                                                                                              \
        INDEPENDENT                                                                                \
        for (size_t i = 0; i < bytes / sizeof(stored); i++) {                                      \
            wide a = load(((const stored *)first)[i]), b = load(((const stored *)second)[i]);      \
            ((stored *)to)[i] = store(result);                                                     \
        }                                                                                          \
    }

#define SCALAR(name, stored, wide, load, store, scalar, result)                                    \
    static void reducer_##name(void *to, const void *from, uint64_t operand, size_t bytes)         \
    {                                                                                              \
        wide b = scalar(operand);                                                                  \
        INDEPENDENT                                                                                \
        for (size_t i = 0; i < bytes / sizeof(stored); i++) {                                      \
            wide a = load(((const stored *)from)[i]);                                              \
            ((stored *)to)[i] = store(result);                                                     \
        }                                                                                          \
    }

/* Sums and products wrap, so signed types use the unsigned loops. Left to C's promotion, a product
 * of 16-bit values would overflow an int. */
#define WRAPPING(name, type, wide)                                                                 \
    PAIRWISE(name##_sum, type, type, (type), (type), a + b)                                        \
    PAIRWISE(name##_prod, type, wide, (wide), (type), (a * b))                                     \
    SCALAR(name##_multiply, type, wide, (wide), (type), (type), (a * b))

#define ORDERED(name, type, wide)                                                                  \
    PAIRWISE(name##_max, type, type, (type), (type), a > b ? a : b)                                \
    PAIRWISE(name##_min, type, type, (type), (type), a < b ? a : b)                                \
    SCALAR(name##_divide, type, wide, (wide), (type), (wide), a / b)

/* Like fmax and fmin, max and min prefer a number to a NaN. */
#define FLOATING(name, stored, wide, load, store, scalar)                                          \
    PAIRWISE(name##_sum, stored, wide, load, store, a + b)                                         \
    PAIRWISE(name##_prod, stored, wide, load, store, (a * b))                                      \
    PAIRWISE(name##_max, stored, wide, load, store, ((a > b) | (b != b)) ? a : b)                  \
    PAIRWISE(name##_min, stored, wide, load, store, ((a < b) | (b != b)) ? a : b)                  \
    SCALAR(name##_multiply, stored, wide, load, store, scalar, (a * b))

/* A float has over twice their precision, so rounding twice gives what rounding once would. */
#define SMALL_FLOATING(name, stored, format)                                                       \
    FLOATS_INLINE float reducer_##name##_load(uint64_t bits)                                       \
    {                                                                                              \
        return floats_widen(format, (stored)bits);                                                 \
    }                                                                                              \
    FLOATS_INLINE stored reducer_##name##_store(float value)                                       \
    {                                                                                              \
        return (stored)floats_narrow(format, value);                                               \
    }                                                                                              \
    static uint64_t reducer_##name##_encode(double value)                                          \
    {                                                                                              \
        return reducer_##name##_store((float)value);                                               \
    }                                                                                              \
    FLOATING(name, stored, float, reducer_##name##_load, reducer_##name##_store,                   \
             reducer_##name##_load)

/* NOLINTEND(bugprone-macro-parentheses) */

static uint64_t reducer_float_encode(double value)
{
    return floats_bits((float)value);
}

static uint64_t reducer_double_encode(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static double reducer_double_decode(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

WRAPPING(uint8, uint8_t, uint8_t)
WRAPPING(uint16, uint16_t, uint32_t)
WRAPPING(uint32, uint32_t, uint32_t)
WRAPPING(uint64, uint64_t, uint64_t)
ORDERED(int8, int8_t, int32_t) /* NOLINT(bugprone-signed-char-misuse): these are numbers */
ORDERED(uint8, uint8_t, uint32_t)
ORDERED(int16, int16_t, int32_t)
ORDERED(uint16, uint16_t, uint32_t)
ORDERED(int32, int32_t, int32_t)
ORDERED(uint32, uint32_t, uint32_t)
ORDERED(int64, int64_t, int64_t)
ORDERED(uint64, uint64_t, uint64_t)
FLOATING(float, float, float, (float), (float), floats_value)
FLOATING(double, double, double, (double), (double), reducer_double_decode)
SMALL_FLOATING(half, uint16_t, FLOATS_HALF)
SMALL_FLOATING(bfloat16, uint16_t, FLOATS_BFLOAT16)
SMALL_FLOATING(e4m3, uint8_t, FLOATS_E4M3)
SMALL_FLOATING(e5m2, uint8_t, FLOATS_E5M2)

#define LOOPS(name, wrapping)                                                                      \
    .combine = {[OP_SUM] = reducer_##wrapping##_sum, [OP_PROD] = reducer_##wrapping##_prod,        \
                [OP_MAX] = reducer_##name##_max,     [OP_MIN] = reducer_##name##_min,              \
                [OP_AVG] = reducer_##wrapping##_sum, [OP_MULSUM] = reducer_##wrapping##_sum},      \
    .multiply = reducer_##wrapping##_multiply
#define INTEGER_LOOPS(name, wrapping) LOOPS(name, wrapping), .divide = reducer_##name##_divide
#define FLOAT_LOOPS(name) LOOPS(name, name), .encode = reducer_##name##_encode

static const struct loops {
    reducer_pairwise *combine[OP_NONE + 1];
    reducer_scalar *multiply;
    reducer_scalar *divide;           /* integers */
    uint64_t (*encode)(double value); /* floats */
} loops[TYPE_COUNT] = {
    [TYPE_INT8] = {INTEGER_LOOPS(int8, uint8)},
    [TYPE_UINT8] = {INTEGER_LOOPS(uint8, uint8)},
    [TYPE_INT32] = {INTEGER_LOOPS(int32, uint32)},
    [TYPE_UINT32] = {INTEGER_LOOPS(uint32, uint32)},
    [TYPE_INT64] = {INTEGER_LOOPS(int64, uint64)},
    [TYPE_UINT64] = {INTEGER_LOOPS(uint64, uint64)},
    [TYPE_HALF] = {FLOAT_LOOPS(half)},
    [TYPE_FLOAT] = {FLOAT_LOOPS(float)},
    [TYPE_DOUBLE] = {FLOAT_LOOPS(double)},
    [TYPE_BFLOAT16] = {FLOAT_LOOPS(bfloat16)},
    [TYPE_F8E4M3] = {FLOAT_LOOPS(e4m3)},
    [TYPE_F8E5M2] = {FLOAT_LOOPS(e5m2)},
    [TYPE_INT16] = {INTEGER_LOOPS(int16, uint16)},
    [TYPE_UINT16] = {INTEGER_LOOPS(uint16, uint16)},
};

struct reducer reducer_make(enum datatype type, enum op op, int ranks, uint64_t factor)
{
    const struct loops *row = &loops[type];
    struct reducer reducer = {.combine = row->combine[op]};
    if (op == OP_AVG && row->divide) {
        reducer.divide = row->divide;
        reducer.operand = ranks;
    } else if (op == OP_AVG || op == OP_MULSUM) {
        reducer.multiply = row->multiply;
        reducer.operand = op == OP_AVG ? row->encode(1.0 / ranks) : factor;
    }
    return reducer;
}

void reducer_prepare(const struct reducer *reducer, void *to, const void *input, size_t bytes)
{
    if (reducer->multiply)
        reducer->multiply(to, input, reducer->operand, bytes);
    else if (to != input)
        memmove(to, input, bytes);
}

/* Two loops rather than one, so that the product is rounded and not fused into the sum. */
void reducer_add_input(const struct reducer *reducer, void *to, const void *partial,
                       const void *input, size_t bytes)
{
    if (!reducer->multiply) {
        reducer->combine(to, partial, input, bytes);
        return;
    }
    _Alignas(64) char prepared[4096];
    for (size_t at = 0; at < bytes; at += sizeof(prepared)) {
        size_t length = MIN(bytes - at, sizeof(prepared));
        reducer->multiply(prepared, (const char *)input + at, reducer->operand, length);
        reducer->combine((char *)to + at, (const char *)partial + at, prepared, length);
    }
}

void reducer_finish(const struct reducer *reducer, void *total, size_t bytes)
{
    if (reducer->divide)
        reducer->divide(total, total, reducer->operand, bytes);
}
