/* The 8- and 16-bit floats, to and from float, as CUDA converts them: to nearest, ties to even.
 * There are no branches, so with a constant format a loop over these vectorises. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct floats_format {
    int exponent_bits, mantissa_bits;
    int32_t largest;  /* finite */
    int32_t infinity; /* -1 where there is none */
    bool saturates;   /* overflow gives the largest value, and so does infinity */
};

#define FLOATS_HALF ((struct floats_format){5, 10, 0x7bff, 0x7c00, false})
#define FLOATS_BFLOAT16 ((struct floats_format){8, 7, 0x7f7f, 0x7f80, false})
#define FLOATS_E4M3 ((struct floats_format){4, 3, 0x7e, -1, true})
#define FLOATS_E5M2 ((struct floats_format){5, 2, 0x7b, 0x7c, true})

#define FLOATS_INLINE static inline __attribute__((always_inline, unused))

enum { FLOATS_MANTISSA_BITS = 23, FLOATS_BIAS = 127, FLOATS_INFINITY = 0x7f800000 };

FLOATS_INLINE uint32_t floats_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

FLOATS_INLINE float floats_value(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

FLOATS_INLINE float floats_power(int exponent)
{
    return floats_value((uint32_t)(exponent + FLOATS_BIAS) << FLOATS_MANTISSA_BITS);
}

FLOATS_INLINE int32_t floats_choose(bool condition, int32_t yes, int32_t no)
{
    return no ^ ((yes ^ no) & -(int32_t)condition);
}

FLOATS_INLINE float floats_widen(struct floats_format format, uint32_t bits)
{
    int width = format.exponent_bits + format.mantissa_bits;
    int bias = (1 << (format.exponent_bits - 1)) - 1;
    int shift = FLOATS_MANTISSA_BITS - format.mantissa_bits;
    if (bias == FLOATS_BIAS)
        return floats_value(bits << shift);

    int32_t magnitude = (int32_t)bits & ((1 << width) - 1);
    int32_t normal = (magnitude << shift) + ((FLOATS_BIAS - bias) << FLOATS_MANTISSA_BITS);
    float subnormal = (float)magnitude * floats_power(1 - bias - format.mantissa_bits);
    int32_t special = FLOATS_INFINITY | floats_choose(magnitude == format.infinity, 0, 1 << 22);
    int32_t wide =
        floats_choose(magnitude < 1 << format.mantissa_bits, floats_bits(subnormal), normal);
    wide = floats_choose(magnitude > format.largest, special, wide);
    return floats_value((uint32_t)wide | bits >> width << 31);
}

FLOATS_INLINE uint32_t floats_narrow(struct floats_format format, float value)
{
    int width = format.exponent_bits + format.mantissa_bits;
    int bias = (1 << (format.exponent_bits - 1)) - 1;
    int shift = FLOATS_MANTISSA_BITS - format.mantissa_bits;
    uint32_t magnitude = floats_bits(value) & INT32_MAX;

    uint32_t rebased = magnitude - ((uint32_t)(FLOATS_BIAS - bias) << FLOATS_MANTISSA_BITS);
    int32_t narrow = (rebased + (1U << (shift - 1)) - 1 + (magnitude >> shift & 1)) >> shift;
    if (bias != FLOATS_BIAS) {
        /* Added to a float whose last bit is worth one subnormal step, it is rounded for us. */
        float anchor = floats_power(1 - bias + shift);
        int32_t steps = floats_bits(floats_value(magnitude) + anchor) - floats_bits(anchor);
        narrow = floats_choose(floats_value(magnitude) < floats_power(1 - bias), steps, narrow);
    }
    int32_t overflow = format.saturates ? format.largest : format.infinity;
    narrow = floats_choose(narrow > format.largest, overflow, narrow);
    narrow |= (int32_t)(floats_bits(value) >> 31 << width);
    return floats_choose((int32_t)magnitude > FLOATS_INFINITY, (1 << width) - 1, narrow);
}
