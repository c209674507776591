/* A value depends on seed, rank and index alone: not on where a span starts, how memory is aligned,
 * or whether the host loop or the kernel's source makes it. */
#include "proto/base.h"
#include "tests/unit/reduction.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static struct {
    unsigned x;
} blockIdx, blockDim, threadIdx, gridDim;
static int additions;

static void atomicAdd(unsigned long long *sum, unsigned long long more)
{
    assert_true(more > 0);
    *sum += more;
    additions++;
}

#define __global__ static
#include "bench/check/kernel.cu" /* NOLINT(bugprone-suspicious-include) */

static const int rank_counts[] = {1, 2, 3, 7, 8, 100, 1000, 0};

/* Ordinary ones, and some just before the points where 32 and 64 bits run out. */
static const uint64_t firsts[] = {0, 5, 250, (1ULL << 32) - 21, (3ULL << 40) + 2, UINT64_MAX - 12};

static uint64_t launch(unsigned blocks, unsigned threads, enum check_action action,
                       const struct check_span *span, void *data)
{
    struct check_plan plan;
    check_plan_make(&plan, span);
    unsigned long long wrong = 0;
    gridDim.x = blocks;
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) {
            additions = 0;
            check_kernel(plan, action, data, &wrong);
            assert_true(additions <= 1);
        }
    }
    return wrong;
}

/* Whole arrays are compared, so a write outside the span shows too. */
static void compare_kernel_with_host(struct check_span span)
{
    enum { MOST = 300, BYTES = MOST * 8 + 48 };
    unsigned seed = span.seed, size = datatypes[span.type].size;
    for (unsigned round = 0; round < 48; round++) {
        _Alignas(16) unsigned char host[BYTES], device[BYTES];
        unsigned offset = 16 + round * size % 16;
        unsigned blocks = 1 + rand_r(&seed) % 3, threads = 1 + rand_r(&seed) % 13;
        span.first = firsts[rand_r(&seed) % ARRAY_LEN(firsts)] + rand_r(&seed) % 8;
        span.count = rand_r(&seed) % (round % 3 ? MOST : 4);
        span.rank = rand_r(&seed) % 2 ? CHECK_REDUCED : rand_r(&seed) % span.ranks;
        memset(host, 0xa5, BYTES);
        memset(device, 0xa5, BYTES);
        for (enum check_action action = CHECK_FILL; action <= CHECK_POISON; action++) {
            check_on_host(action, &span, host + offset);
            assert_int_equal(launch(blocks, threads, action, &span, device + offset), 0);
            assert_for_span(memcmp(host, device, BYTES) == 0, span);
            uint64_t wrong = launch(blocks, threads, CHECK_VERIFY, &span, device + offset);
            assert_for_span(wrong == (action == CHECK_FILL ? 0 : span.count), span);
        }

        check_on_host(CHECK_FILL, &span, device + offset);
        for (int i = 0; i < 40; i++)
            device[rand_r(&seed) % BYTES] ^= 1 << i % 8;
        assert_for_span(launch(blocks, threads, CHECK_VERIFY, &span, device + offset) ==
                            check_on_host(CHECK_VERIFY, &span, device + offset),
                        span);
    }
}

static void test_the_kernel_equals_the_host(void **state)
{
    (void)state;
    reduction_each(rank_counts, OP_NONE, compare_kernel_with_host);
}

static void split_everywhere(struct check_span span)
{
    size_t size = datatypes[span.type].size;
    span.count = 33;
    for (size_t i = 0; i < 2 * ARRAY_LEN(firsts); i++) {
        span.first = firsts[i / 2];
        span.rank = i % 2 ? CHECK_REDUCED : span.ranks - 1;
        unsigned char *whole = reduction_fill(&span);
        for (uint64_t cut = 0; cut <= span.count; cut++) {
            struct check_span left = span, right = span;
            left.count = cut;
            right.first += cut;
            right.count -= cut;
            assert_for_span(check_on_host(CHECK_VERIFY, &left, whole) == 0, span);
            assert_for_span(check_on_host(CHECK_VERIFY, &right, whole + cut * size) == 0, span);
        }
        free(whole);
    }
}

static void test_a_span_splits_anywhere(void **state)
{
    (void)state;
    reduction_each(rank_counts, OP_NONE, split_everywhere);
}

static void reduce_at_far_indices(struct check_span span)
{
    span.count = 33;
    for (size_t i = 0; i < ARRAY_LEN(firsts); i++) {
        span.first = firsts[i];
        struct reduction_term *inputs = reduction_inputs(&span);
        for (uint64_t at = 0; at < span.count; at++) {
            uint64_t result = reduction_run(&span, (struct reduction_way){0},
                                            inputs + at * span.ranks, span.ranks);
            assert_for_span(reduction_passes(&span, at, result), span);
        }
        free(inputs);
    }
}

static void test_inputs_reduce_rightly_at_any_index(void **state)
{
    (void)state;
    reduction_each((const int[]){3, 8, 0}, OP_MULSUM, reduce_at_far_indices);
}

static void change_each_bit_of_index_and_seed(struct check_span span)
{
    span.count = 128;
    unsigned char *data = reduction_fill(&span);
    for (int bit = 0; bit < 64; bit++) {
        struct check_span moved = span, reseeded = span;
        moved.first ^= UINT64_C(1) << bit;
        reseeded.seed ^= UINT64_C(1) << bit;
        assert_for_span(check_on_host(CHECK_VERIFY, &moved, data) > span.count / 2, span);
        assert_for_span(check_on_host(CHECK_VERIFY, &reseeded, data) > span.count / 2, span);
    }
    free(data);
}

static void test_every_bit_of_index_and_seed_counts(void **state)
{
    (void)state;
    reduction_each((const int[]){8, 0}, OP_NONE, change_each_bit_of_index_and_seed);
}

static void test_moved_data_uses_every_bit(void **state)
{
    (void)state;
    for (enum datatype type = 0; type < TYPE_COUNT; type++) {
        struct check_span span = {.count = 64, .type = type, .op = OP_NONE, .ranks = 2};
        unsigned char *data = reduction_fill(&span);
        uint64_t varies = 0;
        for (uint64_t at = 1; at < span.count; at++)
            varies |= reduction_element(&span, data, at) ^ reduction_element(&span, data, 0);
        assert_int_equal(__builtin_popcountll(varies), 8 * datatypes[type].size);
        free(data);
    }
}

/* Else a fault in one byte lane of one rank's memory could meet only identities. */
static void test_a_rank_has_shares_all_over_a_cache_line(void **state)
{
    (void)state;
    struct check_span span = {.count = 2048, .type = TYPE_FLOAT, .op = OP_SUM, .ranks = 8};
    for (; span.rank < span.ranks; span.rank++) {
        unsigned char *data = reduction_fill(&span);
        uint32_t places = 0;
        for (uint64_t at = 0; at < span.count; at++)
            places |= (uint32_t)(reduction_element(&span, data, at) != 0) << at % 32;
        assert_int_equal(places, UINT32_MAX);
        free(data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_kernel_equals_the_host),
        cmocka_unit_test(test_a_span_splits_anywhere),
        cmocka_unit_test(test_inputs_reduce_rightly_at_any_index),
        cmocka_unit_test(test_every_bit_of_index_and_seed_counts),
        cmocka_unit_test(test_moved_data_uses_every_bit),
        cmocka_unit_test(test_a_rank_has_shares_all_over_a_cache_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
