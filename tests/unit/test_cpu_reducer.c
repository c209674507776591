/* The small floats and every reduction loop, against arithmetic done the slow, obvious way. */
#include <math.h>

#include "bench/backends/cpu/floats.h"
#include "bench/backends/cpu/reducer.h"
#include "proto/base.h"
#include "tests/unit/unit.h"

static const enum datatype small_types[] = {TYPE_HALF, TYPE_BFLOAT16, TYPE_F8E4M3, TYPE_F8E5M2};

static struct floats_format format_of(enum datatype type)
{
    return type == TYPE_HALF       ? FLOATS_HALF
           : type == TYPE_BFLOAT16 ? FLOATS_BFLOAT16
           : type == TYPE_F8E4M3   ? FLOATS_E4M3
                                   : FLOATS_E5M2;
}

static uint64_t sign_bit(enum datatype type)
{
    return UINT64_C(1) << (8 * datatypes[type].size - 1);
}

/* The first code, counting up from 0, that is no finite number. */
static uint64_t first_special(enum datatype type)
{
    return sign_bit(type) -
           (type == TYPE_F8E4M3 ? 1 : UINT64_C(1) << datatypes[type].mantissa_bits);
}

/* As if the exponent had no special value. */
static double magnitude_of(enum datatype type, uint64_t code)
{
    int digits = (int)datatypes[type].mantissa_bits, exponent = (int)(code >> digits);
    int bias = (1 << datatypes[type].exponent_bits) / 2 - 1;
    double fraction = ldexp((double)(code % (UINT64_C(1) << digits)), -digits);
    return exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);
}

static double decode(enum datatype type, uint64_t bits)
{
    uint64_t code = bits & (sign_bit(type) - 1);
    double value = code < first_special(type) ? magnitude_of(type, code) : NAN;
    if (code == first_special(type) && type != TYPE_F8E4M3)
        value = INFINITY;
    return bits & sign_bit(type) ? -value : value;
}

/* Finds the two neighbours by bisection, and takes the nearer, or else the even one. */
static double nearest(enum datatype type, double value)
{
    if (type == TYPE_DOUBLE || isnan(value))
        return value;
    uint64_t below = 0, above = first_special(type);
    while (above - below > 1) {
        uint64_t middle = (below + above) / 2;
        *(magnitude_of(type, middle) <= fabs(value) ? &below : &above) = middle;
    }
    double halfway = (magnitude_of(type, below) + magnitude_of(type, above)) / 2;
    uint64_t code = fabs(value) > halfway || (fabs(value) == halfway && below % 2) ? above : below;
    if (code == first_special(type) && datatypes[type].size == 1)
        code--;
    return copysign(decode(type, code), value);
}

static void assert_same(double got, double wanted)
{
    if (isnan(wanted) ? !isnan(got) : got != wanted || !signbit(got) != !signbit(wanted))
        fail_msg("%a is not %a", got, wanted);
}

static void test_known_codes(void **state)
{
    (void)state;
    assert_int_equal(floats_narrow(FLOATS_HALF, 65504), 0x7bff);
    assert_int_equal(floats_narrow(FLOATS_HALF, 65520), 0x7c00);
    assert_int_equal(floats_narrow(FLOATS_HALF, 1.0F / 3), 0x3555);
    assert_int_equal(floats_narrow(FLOATS_BFLOAT16, -3.14159F), 0xc049);
    assert_int_equal(floats_narrow(FLOATS_E4M3, 448), 0x7e);
    assert_int_equal(floats_narrow(FLOATS_E4M3, -INFINITY), 0xfe);
    assert_int_equal(floats_narrow(FLOATS_E4M3, 1.0F / 1023), 0x01);
    assert_int_equal(floats_narrow(FLOATS_E4M3, 1.0F / 1024), 0x00);
    assert_int_equal(floats_narrow(FLOATS_E5M2, 57344), 0x7b);
    assert_int_equal(floats_narrow(FLOATS_E5M2, INFINITY), 0x7b);
}

static void test_every_code_widens(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(small_types); i++) {
        enum datatype type = small_types[i];
        for (uint32_t bits = 0; bits < 2 * sign_bit(type); bits++)
            assert_same(floats_widen(format_of(type), bits), decode(type, bits));
    }
}

static void assert_narrows(enum datatype type, float value)
{
    uint32_t bits = floats_narrow(format_of(type), value);
    assert_true(bits < 2 * sign_bit(type));
    assert_same(decode(type, bits), nearest(type, value));
}

/* Rounding changes only halfway between two codes. */
static void test_every_code_and_boundary_narrows(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(small_types); i++) {
        enum datatype type = small_types[i];
        for (uint32_t code = 0; code < first_special(type); code++) {
            float tie = (float)((magnitude_of(type, code) + magnitude_of(type, code + 1)) / 2);
            float values[] = {(float)magnitude_of(type, code), nextafterf(tie, 0), tie,
                              nextafterf(tie, INFINITY)};
            for (size_t j = 0; j < 2 * ARRAY_LEN(values); j++)
                assert_narrows(type, j % 2 ? -values[j / 2] : values[j / 2]);
        }
        for (uint64_t bits = 1; bits <= UINT32_MAX; bits += 1 << 19) /* NaNs too */
            assert_narrows(type, floats_value((uint32_t)bits));
    }
}

enum { RANKS = 3, COUNT = 65536 + 13 }; /* every pair of 8-bit values, and a tail */

static uint64_t element(enum datatype type, const void *data, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)data + index * datatypes[type].size, datatypes[type].size);
    return bits;
}

static __int128 integer_of(enum datatype type, uint64_t bits)
{
    __int128 value = bits & (sign_bit(type) * 2 - 1), half = sign_bit(type);
    return datatypes[type].is_signed && value >= half ? value - 2 * half : value;
}

static void assert_integer(enum datatype type, enum op op, uint64_t a, uint64_t b, uint64_t got)
{
    __int128 x = integer_of(type, a), y = integer_of(type, b);
    uint64_t wanted[OP_COUNT] = {
        [OP_SUM] = a + b,
        [OP_PROD] = a * b,
        [OP_MAX] = MAX(x, y),
        [OP_MIN] = MIN(x, y),
        [OP_AVG] = integer_of(type, a + b) / RANKS,
        [OP_MULSUM] = 2 * a + 2 * b,
    };
    assert_int_equal(got, wanted[op] & (sign_bit(type) * 2 - 1));
}

static void assert_floating(enum datatype type, enum op op, uint64_t a, uint64_t b, uint64_t got)
{
    double x = decode(type, a), y = decode(type, b);
    if (op == OP_AVG || op == OP_MULSUM) {
        double factor = op == OP_AVG ? nearest(type, 1.0 / RANKS) : 2;
        x = nearest(type, x * factor);
        y = nearest(type, y * factor);
    }
    if (op == OP_MAX || op == OP_MIN) /* either zero will do */
        assert_same(decode(type, got) + 0.0,
                    nearest(type, op == OP_MAX ? fmax(x, y) : fmin(x, y)) + 0.0);
    else
        assert_same(decode(type, got), nearest(type, op == OP_PROD ? x * y : x + y));
}

static void assert_reduces(enum datatype type, enum op op, const void *first, const void *second)
{
    static uint64_t result[COUNT + 1];
    size_t size = datatypes[type].size, count = size == 1 ? COUNT : 4096 + 13;
    struct reducer reducer = reducer_make(type, op, RANKS, op_mulsum_factor(type, 1));
    memset(result, 0, sizeof(result));
    reducer_prepare(&reducer, result, first, count * size);
    reducer_add_input(&reducer, result, result, second, count * size);
    reducer_finish(&reducer, result, count * size);
    for (size_t i = 0; i < count; i++)
        (datatypes[type].exponent_bits ? assert_floating : assert_integer)(
            type, op, element(type, first, i), element(type, second, i), element(type, result, i));
    assert_int_equal(element(type, result, count), 0);
}

static void test_every_type_and_op(void **state)
{
    (void)state;
    static _Alignas(8) uint8_t pairs[2][COUNT], noise[2][COUNT + 3];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        pairs[0][i] = (uint8_t)i;
        pairs[1][i] = (uint8_t)(i >> 8);
        seed = seed * UINT64_C(6364136223846793005) + 1;
        noise[0][i] = (uint8_t)(seed >> 56);
        /* In every other stretch the two are close, so that sums round and cancel. */
        noise[1][i] = i / 64 % 2 && i % 2 ? noise[0][i] ^ (seed >> 48 & 0x81) : seed >> 40;
    }
    for (int type = 0; type < TYPE_COUNT; type++) {
        bool tiny = datatypes[type].size == 1;
        for (int op = 0; op < OP_COUNT; op++)
            assert_reduces(type, op, tiny ? pairs[0] : noise[0], tiny ? pairs[1] : noise[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_codes),
        cmocka_unit_test(test_every_code_widens),
        cmocka_unit_test(test_every_code_and_boundary_narrows),
        cmocka_unit_test(test_every_type_and_op),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
