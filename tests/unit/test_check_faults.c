/* A check that can fail: each kind of fault is caught, for every type and op that can show it. */
#include "proto/base.h"
#include "tests/unit/reduction.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static const int rank_counts[] = {2,  3,   5,   8,   42,  43,   64,   66,   67,    85,
                                  86, 127, 128, 255, 315, 1000, 1023, 8283, 16384, 0};
static const int one_rank[] = {1, 0};
static const struct reduction_way usual;

/* Whether these are integer averages that must stay below `bound`, for their sums to fit. */
static bool averages_below(const struct check_span *span, uint64_t bound)
{
    const struct datatype_info *type = &datatypes[span->type];
    return span->op == OP_AVG && !type->exponent_bits &&
           (UINT64_MAX >> (64 - 8 * type->size + type->is_signed)) / span->ranks < bound;
}

/* These have room for only 0 and 1 as averages, and no share in a 0. */
static bool averages_to_one_bit(const struct check_span *span)
{
    return averages_below(span, 2);
}

/* Whether some sound way of averaging gives these bits. */
static bool is_other_average(struct check_span span, uint64_t at, uint64_t bits)
{
    span.first += at;
    span.count = 1;
    struct reduction_term *terms = reduction_inputs(&span);
    bool found = false;
    for (enum reciprocal kind = 0; kind < RECIPROCAL_COUNT; kind++) {
        struct reduction_way way = {.wide = true, .scale_after = true, .reciprocal = kind};
        found |= reduction_run(&span, way, terms, span.ranks) == bits;
    }
    free(terms);
    return found;
}

/* The exceptions: float averages at rank counts where sound ways of averaging disagree. */
static void flip_each_bit(struct check_span span)
{
    static const int first_to_disagree[TYPE_COUNT] = {
        [TYPE_F8E4M3] = 67, [TYPE_F8E5M2] = 315, [TYPE_HALF] = 8283};
    int from = first_to_disagree[span.type];
    bool may_miss = span.op == OP_AVG && from && span.ranks >= from;
    size_t size = datatypes[span.type].size;
    span.count = 19;
    unsigned char *data = reduction_fill(&span);
    assert_for_span(check_on_host(CHECK_VERIFY, &span, data) == 0, span);
    for (size_t bit = 0; bit < span.count * size * 8; bit++) {
        uint64_t at = bit / 8 / size;
        data[bit / 8] ^= 1 << bit % 8;
        uint64_t wrong = check_on_host(CHECK_VERIFY, &span, data);
        bool excused =
            !wrong && may_miss && is_other_average(span, at, reduction_element(&span, data, at));
        assert_for_span(wrong == 1 || excused, span);
        data[bit / 8] ^= 1 << bit % 8;
    }
    free(data);
}

static void test_one_flipped_bit(void **state)
{
    (void)state;
    reduction_each(one_rank, OP_NONE, flip_each_bit);
    reduction_each(rank_counts, OP_NONE, flip_each_bit);
}

static void leave_poison(struct check_span span)
{
    span.count = 2051;
    unsigned char *data = reduction_fill(&span);
    assert_int_equal(check_on_host(CHECK_POISON, &span, data), 0);
    assert_for_span(check_on_host(CHECK_VERIFY, &span, data) == span.count, span);
    free(data);
}

static void test_nothing_done_out_of_place(void **state)
{
    (void)state;
    reduction_each(one_rank, OP_NONE, leave_poison);
    reduction_each(rank_counts, OP_NONE, leave_poison);
}

/* Every element is wrong, but for those that this rank wins, and those that agree by chance: in
 * moved data, and in small integer averages, which have few values to choose from. */
static void leave_input(struct check_span span)
{
    span.count = 1024;
    uint64_t least = span.count;
    if (span.op == OP_MAX || span.op == OP_MIN)
        least -= span.count / span.ranks + 8;
    else if (averages_below(&span, 256))
        least /= 3;
    else if ((span.op == OP_NONE && datatypes[span.type].size < 4) || averages_below(&span, 65536))
        least -= 20;

    for (int rank = 0; rank < span.ranks; rank += 1 + span.ranks / 9) {
        struct check_span input = span;
        input.rank = rank;
        if (span.op == OP_NONE)
            span.rank = (rank + 1) % span.ranks;
        unsigned char *data = reduction_fill(&input);
        assert_for_span(check_on_host(CHECK_VERIFY, &span, data) >= least, input);
        free(data);
    }
}

static void test_nothing_done_in_place(void **state)
{
    (void)state;
    reduction_each(rank_counts, OP_NONE, leave_input);
}

struct caught {
    bool left_out, twice;
};

static void miscount_in_element(struct check_span span, int victim, struct caught *caught)
{
    int ranks = span.ranks;
    span.count = 1;
    struct reduction_term *terms = reduction_inputs(&span);
    terms = xreallocarray(terms, ranks + 1, sizeof(*terms));
    terms[ranks] = terms[victim];
    caught->twice |= !reduction_passes(&span, 0, reduction_run(&span, usual, terms, ranks + 1));
    terms[victim] = terms[ranks - 1];
    caught->left_out |= !reduction_passes(&span, 0, reduction_run(&span, usual, terms, ranks - 1));
    free(terms);
}

/* One round of turns shows either fault; one-bit averages get more. The exception: a minimum or
 * maximum is the same with a rank counted twice. */
static void miscount_ranks(struct check_span span)
{
    bool twice_shows = span.op != OP_MAX && span.op != OP_MIN;
    uint64_t identity = reduction_identity(span.type, span.op);
    span.count = (span.ranks + span.ranks / 255 + 1) * (averages_to_one_bit(&span) ? 32 : 1);
    int step = span.ranks <= 8 ? 1 : span.ranks < 2000 ? span.ranks / 3 : span.ranks;
    for (int victim = span.ranks - 1; victim >= 0; victim -= step) {
        struct check_span input = span, element = span;
        input.rank = victim;
        unsigned char *data = reduction_fill(&input);
        struct caught caught = {0};
        for (uint64_t at = 0; at < span.count; at++, element.first++)
            if (reduction_element(&span, data, at) != identity &&
                !(caught.left_out && caught.twice == twice_shows))
                miscount_in_element(element, victim, &caught);
        assert_for_span(caught.left_out, input);
        assert_for_span(caught.twice == twice_shows, input);
        free(data);
    }
}

static void test_a_rank_left_out_or_counted_twice(void **state)
{
    (void)state;
    reduction_each(rank_counts, OP_MULSUM, miscount_ranks);
}

/* Among the distances are the rank count and 256, after which turns repeat. */
static void swap_chunks(struct check_span span)
{
    enum { CHUNK = 64 };
    const size_t distances[] = {CHUNK, CHUNK + 1, 256, 4096, CHUNK * (size_t)MIN(span.ranks, 255)};
    size_t size = datatypes[span.type].size;
    for (size_t i = 0; i < ARRAY_LEN(distances); i++) {
        span.count = distances[i] + CHUNK;
        unsigned char *data = reduction_fill(&span), held[CHUNK * 8];
        memcpy(held, data, CHUNK * size);
        memcpy(data, data + distances[i] * size, CHUNK * size);
        memcpy(data + distances[i] * size, held, CHUNK * size);
        uint64_t least = averages_below(&span, 256) ? CHUNK / 2 : CHUNK * 5 / 4;
        assert_for_span(check_on_host(CHECK_VERIFY, &span, data) >= least, span);
        free(data);
    }
}

static void test_two_chunks_swapped(void **state)
{
    (void)state;
    reduction_each(one_rank, OP_NONE, swap_chunks);
    reduction_each(rank_counts, OP_NONE, swap_chunks);
}

static void use_other_ops(struct check_span span)
{
    span.count = 64;
    struct reduction_term *inputs = reduction_inputs(&span);
    struct check_span done = span;
    for (done.op = 0; done.op < OP_NONE; done.op++) {
        uint64_t wrong = 0;
        for (uint64_t at = 0; at < span.count; at++) {
            uint64_t result = reduction_run(&done, usual, inputs + at * span.ranks, span.ranks);
            wrong += !reduction_passes(&span, at, result);
        }
        assert_for_span((wrong == 0) == (done.op == span.op), span);
    }
    free(inputs);
}

static void test_the_wrong_op(void **state)
{
    (void)state;
    reduction_each((const int[]){2, 3, 8, 0}, OP_MULSUM, use_other_ops);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_flipped_bit),
        cmocka_unit_test(test_nothing_done_out_of_place),
        cmocka_unit_test(test_nothing_done_in_place),
        cmocka_unit_test(test_a_rank_left_out_or_counted_twice),
        cmocka_unit_test(test_two_chunks_swapped),
        cmocka_unit_test(test_the_wrong_op),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
