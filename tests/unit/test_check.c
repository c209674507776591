/* No false alarms: every sound way of reducing the check data passes. */
#include "proto/base.h"
#include "proto/limits.h"
#include "tests/unit/reduction.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum order { FORWARD, REVERSE, SHUFFLED, ORDER_COUNT };

static void reorder(struct reduction_term *terms, int count, enum order order, unsigned *seed)
{
    for (int i = 0; order != FORWARD && i < (order == REVERSE ? count / 2 : count); i++) {
        int other = order == REVERSE ? count - 1 - i : rand_r(seed) % (i + 1);
        struct reduction_term held = terms[i];
        terms[i] = terms[other];
        terms[other] = held;
    }
}

static void reduce_in_every_order(struct check_span span)
{
    unsigned seed = span.seed;
    span.count = MAX(2, 1024 / span.ranks);
    struct reduction_term *inputs = reduction_inputs(&span);
    unsigned char *expected = reduction_fill(&span);
    for (uint64_t at = 0; at < span.count; at++) {
        struct reduction_term *terms = inputs + at * span.ranks;
        for (enum order order = 0; order < ORDER_COUNT; order++) {
            reorder(terms, span.ranks, order, &seed);
            for (int i = 0; i < (order == FORWARD ? 4 : 2); i++) {
                struct reduction_way way = {.wide = i & 1, .tree = i & 2};
                uint64_t result = reduction_run(&span, way, terms, span.ranks);
                assert_for_span(result == reduction_element(&span, expected, at), span);
            }
        }
    }
    free(inputs);
    free(expected);
}

static void test_expected_values_are_exact_in_any_order_and_width(void **state)
{
    (void)state;
    static const int ranks[] = {1,  2,   3,   4,   5,   7,   8,   9,    42,   43,   64,    65, 85,
                                86, 127, 128, 129, 255, 256, 257, 1000, 1023, 1024, 16384, 0};
    reduction_each(ranks, OP_MULSUM, reduce_in_every_order);
}

/* Zeros are dropped, which changes no sum and lets this reach many rank counts. */
static void average_in_every_way(enum datatype type, int ranks, uint64_t count)
{
    struct check_span span = {ranks, 0, count, type, OP_AVG, ranks, CHECK_REDUCED};
    struct reduction_term *inputs = reduction_inputs(&span);
    for (uint64_t at = 0; at < count; at++) {
        struct reduction_term *terms = inputs + at * ranks;
        size_t kept = 1;
        for (int rank = 1; rank < ranks; rank++)
            if (terms[rank].bits)
                terms[kept++] = terms[rank];
        for (int i = 0; i < 4 * RECIPROCAL_COUNT; i++) {
            struct reduction_way way = {.wide = i & 1, .scale_after = i & 2, .reciprocal = i / 4};
            assert_for_span(reduction_passes(&span, at, reduction_run(&span, way, terms, kept)),
                            span);
        }
    }
    free(inputs);
}

static void test_every_way_of_averaging_passes(void **state)
{
    (void)state;
    /* Around where 1/ranks turns subnormal or 0, and where rounding it twice tells. */
    static const int large[] = {341,  342,  511,  512,   683,   1000,
                                1023, 1024, 8283, 16384, 16385, 18631};
    for (enum datatype type = 0; type < TYPE_COUNT; type++) {
        for (int ranks = 1; ranks <= 260; ranks++)
            average_in_every_way(type, ranks, 8);
        for (size_t i = 0; i < ARRAY_LEN(large); i++)
            average_in_every_way(type, large[i], large[i] < 2000 ? 64 : 4);
    }
    average_in_every_way(TYPE_F8E5M2, 131071, 4);
    average_in_every_way(TYPE_HALF, LIMIT_RANKS, 1);
}

static void test_only_an_average_that_must_be_zero_is_not_telling(void **state)
{
    (void)state;
    static const int last[TYPE_COUNT] = {
        [TYPE_INT8] = 128,      [TYPE_UINT8] = 255,   [TYPE_F8E4M3] = 1023,
        [TYPE_F8E5M2] = 131071, [TYPE_INT16] = 32768, [TYPE_UINT16] = 65535};
    static const int ranks[] = {1,    2,     127,   128,   129,   255,    256,    1023,
                                1024, 32768, 32769, 65535, 65536, 131071, 131072, LIMIT_RANKS};
    for (enum datatype type = 0; type < TYPE_COUNT; type++)
        for (enum op op = 0; op <= OP_NONE; op++)
            for (size_t i = 0; i < ARRAY_LEN(ranks); i++)
                assert_int_equal(check_is_telling(type, op, ranks[i]),
                                 op != OP_AVG || !last[type] || ranks[i] <= last[type]);

    /* One rank further, even the largest inputs average to 0. */
    for (enum datatype type = 0; type < TYPE_COUNT; type++) {
        if (!last[type])
            continue;
        struct check_span span = {.type = type, .op = OP_AVG, .ranks = last[type] + 1};
        for (enum op op = OP_MAX; op <= OP_MIN; op++) {
            struct reduction_term term = {reduction_identity(type, op), 0};
            uint64_t result = reduction_run(&span, (struct reduction_way){0}, &term, 1);
            assert_for_span((result & (datatypes[type].size == 1 ? 0x7f : 0xffff)) == 0, span);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expected_values_are_exact_in_any_order_and_width),
        cmocka_unit_test(test_every_way_of_averaging_passes),
        cmocka_unit_test(test_only_an_average_that_must_be_zero_is_not_telling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
