/* The reference reduction: floats as long doubles and integers in 128 bits, cut down to the
 * accumulator's type after every step. */
#include "tests/unit/reduction.h"

#include "proto/base.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct format {
    int precision, min_exponent; /* significant bits; of the smallest normal number */
    long double largest;
};

static const struct format formats[TYPE_COUNT] = {
    [TYPE_HALF] = {11, -14, 65504},       [TYPE_FLOAT] = {24, -126, FLT_MAX},
    [TYPE_DOUBLE] = {53, -1022, DBL_MAX}, [TYPE_BFLOAT16] = {8, -126, 0x1.fep127},
    [TYPE_F8E4M3] = {4, -6, 448},         [TYPE_F8E5M2] = {3, -14, 57344},
};

struct job {
    const struct check_span *span;
    struct reduction_way way;
    const struct format *accumulator;
    long double factor;
    uint64_t last_bits; /* most terms repeat the one before, and converting them is the cost */
    long double last_value;
};

static int bits_in(enum datatype type)
{
    return 8 * (int)datatypes[type].size;
}

static int exponent_in(const struct format *format, long double value)
{
    return value == 0 ? format->min_exponent : MAX(ilogbl(value), format->min_exponent);
}

static long double round_to(const struct format *format, long double value)
{
    long double step = ldexpl(1, exponent_in(format, value) - format->precision + 1);
    value = rintl(value / step) * step;
    return fabsl(value) > format->largest ? copysignl(format->largest, value) : value;
}

static long double decode(enum datatype type, uint64_t bits)
{
    const struct format *format = &formats[type];
    uint64_t sign = UINT64_C(1) << (bits_in(type) - 1), unit = UINT64_C(1)
                                                               << (format->precision - 1);
    int field = (int)(bits % sign / unit);
    long double size = ldexpl(bits % unit + (field ? unit : 0),
                              MAX(field, 1) + format->min_exponent - format->precision);
    if (size > format->largest)
        abort(); /* check data is never infinite or NaN */
    return bits & sign ? -size : size;
}

static uint64_t encode(enum datatype type, long double value)
{
    const struct format *format = &formats[type];
    value = round_to(format, value);
    int exponent = exponent_in(format, value);
    uint64_t steps = (uint64_t)ldexpl(fabsl(value), format->precision - 1 - exponent);
    return (uint64_t)(signbit(value) != 0) << (bits_in(type) - 1) |
           (((uint64_t)(exponent - format->min_exponent) << (format->precision - 1)) + steps);
}

static const struct format *wider(enum datatype type)
{
    static const struct format extended = {64, -16382, DBL_MAX};
    switch (datatypes[type].size) {
    case 1:
        return &formats[TYPE_HALF];
    case 2:
        return &formats[TYPE_FLOAT];
    default:
        return type == TYPE_FLOAT ? &formats[TYPE_DOUBLE] : &extended;
    }
}

static long double reciprocal(const struct check_span *span, enum reciprocal kind)
{
    double value = 1.0 / span->ranks;
    if (kind != RECIPROCAL_IN_TYPE && span->type != TYPE_DOUBLE)
        value = (float)value;
    return round_to(kind == RECIPROCAL_WIDE ? wider(span->type) : &formats[span->type], value);
}

static long double average(const struct job *job, long double value)
{
    bool divides = job->way.reciprocal == RECIPROCAL_NONE;
    if (divides && job->span->type == TYPE_DOUBLE)
        return (double)value / job->span->ranks;
    return round_to(job->accumulator, divides ? value / job->span->ranks : value * job->factor);
}

static long double float_term(struct job *job, const struct reduction_term *term)
{
    const struct check_span *span = job->span;
    if (term->bits != job->last_bits) {
        job->last_bits = term->bits;
        job->last_value = decode(span->type, term->bits);
    }
    long double value = job->last_value;
    if (value != 0 && span->op == OP_MULSUM)
        return round_to(job->accumulator,
                        value * decode(span->type, op_mulsum_factor(span->type, term->rank)));
    return value != 0 && span->op == OP_AVG && !job->way.scale_after ? average(job, value) : value;
}

#define COMBINE(op, a, b)                                                                          \
    ((op) == OP_PROD  ? (a) * (b)                                                                  \
     : (op) == OP_MAX ? MAX(a, b)                                                                  \
     : (op) == OP_MIN ? MIN(a, b)                                                                  \
                      : (a) + (b))

static long double float_reduce(struct job *job, const struct reduction_term *terms, size_t count)
{
    size_t done = job->way.tree ? (count + 1) / 2 : 1;
    long double total = done > 1 ? float_reduce(job, terms, done) : float_term(job, terms);
    while (done < count) {
        size_t more = job->way.tree ? count - done : 1;
        long double next =
            more > 1 ? float_reduce(job, terms + done, more) : float_term(job, terms + done);
        long double both = COMBINE(job->span->op, total, next);
        total = both == total || both == next ? both : round_to(job->accumulator, both);
        done += more;
    }
    return total;
}

static __int128 integer_largest(enum datatype type)
{
    return ((__int128)1 << (bits_in(type) - datatypes[type].is_signed)) - 1;
}

static __int128 integer_smallest(enum datatype type)
{
    return datatypes[type].is_signed ? -integer_largest(type) - 1 : 0;
}

static uint64_t integer_bits(enum datatype type, __int128 value)
{
    return (uint64_t)value & UINT64_MAX >> (64 - bits_in(type));
}

static __int128 wrap(enum datatype type, __int128 value)
{
    value = integer_bits(type, value);
    return value > integer_largest(type) ? value - ((__int128)1 << bits_in(type)) : value;
}

/* Exact or wrapping integers associate, so a tree is no different. */
static uint64_t integer_reduce(const struct check_span *span, bool wide,
                               const struct reduction_term *terms, size_t count)
{
    __int128 total = 0;
    for (size_t i = 0; i < count; i++) {
        __int128 next = wrap(span->type, terms[i].bits);
        if (span->op == OP_MULSUM)
            next *= op_mulsum_factor(span->type, terms[i].rank);
        if (i && span->op == OP_PROD) /* of another op's data, it can pass 127 bits */
            total = (__int128)((unsigned __int128)total * (unsigned __int128)next);
        else
            total = i ? COMBINE(span->op, total, next) : next;
        if (!wide)
            total = wrap(span->type, total);
    }
    if (span->op == OP_AVG)
        total /= span->ranks;
    total = MAX(total, integer_smallest(span->type));
    return integer_bits(span->type, MIN(total, integer_largest(span->type)));
}

uint64_t reduction_run(const struct check_span *span, struct reduction_way way,
                       const struct reduction_term *terms, size_t count)
{
    const struct format *format = &formats[span->type];
    if (!format->precision)
        return integer_reduce(span, way.wide, terms, count);
    struct job job = {.span = span,
                      .way = way,
                      .accumulator = way.wide ? wider(span->type) : format,
                      .factor = reciprocal(span, way.reciprocal)};
    if (way.reciprocal == RECIPROCAL_NONE && way.wide && datatypes[span->type].size < 4)
        job.accumulator = &formats[TYPE_FLOAT];
    long double total = float_reduce(&job, terms, count);
    return encode(span->type, span->op == OP_AVG && way.scale_after ? average(&job, total) : total);
}

uint64_t reduction_identity(enum datatype type, enum op op)
{
    long double largest = formats[type].largest;
    if (op == OP_MAX)
        return largest ? encode(type, -largest) : integer_bits(type, integer_smallest(type));
    if (op == OP_MIN)
        return largest ? encode(type, largest) : integer_bits(type, integer_largest(type));
    return largest ? encode(type, op == OP_PROD) : op == OP_PROD;
}

unsigned char *reduction_fill(const struct check_span *span)
{
    unsigned char *data = xcalloc(span->count, datatypes[span->type].size);
    check_on_host(CHECK_FILL, span, data);
    return data;
}

uint64_t reduction_element(const struct check_span *span, const void *data, uint64_t at)
{
    uint64_t bits = 0, size = datatypes[span->type].size;
    memcpy(&bits, (const char *)data + at * size, size);
    return bits;
}

struct reduction_term *reduction_inputs(const struct check_span *span)
{
    struct reduction_term *terms = xcalloc(span->count * span->ranks, sizeof(*terms));
    void *data = xcalloc(span->count, datatypes[span->type].size);
    struct check_span input = *span;
    for (input.rank = 0; input.rank < span->ranks; input.rank++) {
        check_on_host(CHECK_FILL, &input, data);
        for (uint64_t at = 0; at < span->count; at++)
            terms[at * span->ranks + input.rank] =
                (struct reduction_term){reduction_element(span, data, at), input.rank};
    }
    free(data);
    return terms;
}

bool reduction_passes(const struct check_span *span, uint64_t at, uint64_t bits)
{
    struct check_span one = *span;
    one.first += at;
    one.count = 1;
    return check_on_host(CHECK_VERIFY, &one, &bits) == 0;
}

void reduction_each(const int *ranks, enum op last, void (*test)(struct check_span span))
{
    uint64_t seed = 0;
    for (; *ranks; ranks++)
        for (enum datatype type = 0; type < TYPE_COUNT; type++)
            for (enum op op = 0; op <= last; op++, seed++)
                if (check_is_telling(type, op, *ranks))
                    test((struct check_span){.seed = seed,
                                             .first = seed * 251,
                                             .type = type,
                                             .op = op,
                                             .ranks = *ranks,
                                             .rank = CHECK_REDUCED});
}
