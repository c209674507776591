/* Chooses the check data. No share, partial result or result overflows or is subnormal, infinite
 * or -0, and only an average's 1/ranks is ever rounded, so neither the order of a reduction nor the
 * width of its accumulator can matter. */
#include "bench/check/recipe.h"

#include "proto/base.h"

#include <math.h>

static uint64_t sign_bit(const struct datatype_info *type)
{
    return UINT64_C(1) << (8 * type->size - 1);
}

static uint64_t power_of_two_within(uint64_t limit)
{
    return UINT64_C(1) << (63 - __builtin_clzll(limit));
}

static struct check_form form(uint64_t mask, uint64_t base)
{
    return (struct check_form){.mask = mask, .scale = 1, .base = base};
}

static void multiply(struct check_form *form, uint64_t factor)
{
    form->scale *= factor;
    form->base *= factor;
}

/* The shares take alternate bits of `mask`. Their bases keep them from 0 and make them carry. */
static struct recipe integer_split(uint64_t mask, uint64_t base0, uint64_t base1)
{
    uint64_t even = UINT64_C(0x5555555555555555);
    return (struct recipe){.result = form(mask, base0 + base1),
                           .shares = {form(mask & even, base0), form(mask & ~even, base1)}};
}

/* The largest average whose sum the type holds. A signed type has room for one negative sum more,
 * which is how int8 reaches 128 ranks. */
static uint64_t integer_avg_limit(const struct datatype_info *type, int ranks)
{
    if (type->is_signed && (uint64_t)ranks == sign_bit(type))
        return 1;
    return recipe_ones(8 * type->size - type->is_signed) / ranks;
}

/* Shares are multiples of the rank count, so the division is exact. */
static struct recipe integer_avg(const struct datatype_info *type, int ranks)
{
    uint64_t limit = integer_avg_limit(type, ranks);
    if (!limit)
        return (struct recipe){0};
    /* Short of room, values that vary come before shares that are never 0. */
    struct recipe recipe = limit > 2 ? integer_split(power_of_two_within(limit - 1) - 1, 1, 1)
                                     : integer_split(1, limit - 1, 0);
    multiply(&recipe.shares[0], ranks);
    multiply(&recipe.shares[1], ranks);
    if (type->is_signed && (uint64_t)ranks == sign_bit(type))
        multiply(&recipe.result, recipe_ones(8 * type->size));
    return recipe;
}

static struct recipe integer_recipe(const struct check_span *span)
{
    const struct datatype_info *type = &datatypes[span->type];
    uint64_t all = recipe_ones(8 * type->size), sign = sign_bit(type);
    struct recipe recipe;
    switch (span->op) {
    case OP_SUM:
        return integer_split(sign | all >> 2, (all >> 2) / 3, (all >> 2) / 5);
    case OP_MULSUM: /* a rank whose factor is 1 does the doubling itself */
        recipe = integer_split(all >> 3, (all >> 3) / 3, (all >> 3) / 5);
        multiply(&recipe.result, 2);
        for (int i = 0; i < 2 && span->rank != CHECK_REDUCED; i++)
            multiply(&recipe.shares[i], 2 / op_mulsum_factor(span->type, span->rank));
        return recipe;
    case OP_PROD:
        recipe = (struct recipe){.shares = {form(all >> 3, 2), form(0, 3)}, .identity = 1};
        recipe.result = recipe.shares[0];
        multiply(&recipe.result, 3);
        return recipe;
    case OP_AVG:
        return integer_avg(type, span->ranks);
    default: /* an unsigned maximum, which a flip turns into the order that is wanted */
        recipe = (struct recipe){.shares = {form(all - 2, 2), form(all / 3, 1)}};
        recipe.identity = (type->is_signed ? sign : 0) ^ (span->op == OP_MIN ? all : 0);
        recipe.shares[0].flip = recipe.shares[1].flip = recipe.identity;
        recipe.result = recipe.shares[0];
        return recipe;
    }
}

static int float_bias(const struct datatype_info *type)
{
    return (1 << (type->exponent_bits - 1)) - 1;
}

/* The bits of a positive number that is normal in this type. */
static uint64_t float_bits(const struct datatype_info *type, double value)
{
    int exponent = ilogb(value);
    return ((uint64_t)(exponent + float_bias(type) - 1) << type->mantissa_bits) +
           (uint64_t)scalbn(value, (int)type->mantissa_bits - exponent);
}

/* Rounds to the type's precision, as if its exponent had no bounds. */
static double float_round_wide(const struct datatype_info *type, double value)
{
    int shift = (int)type->mantissa_bits - ilogb(value);
    return scalbn(rint(scalbn(value, shift)), -shift);
}

static double float_round(const struct datatype_info *type, double value)
{
    if (ilogb(value) > -float_bias(type))
        return float_round_wide(type, value);
    int shift = (int)type->mantissa_bits + float_bias(type) - 1;
    return scalbn(rint(scalbn(value, shift)), -shift);
}

/* What NCCL multiplies by before it sums. */
static double float_avg_factor(const struct datatype_info *type, int ranks)
{
    return float_round(type, type->size == 8 ? 1.0 / ranks : (float)(1.0 / ranks));
}

/* Numbers of either sign and any mantissa, with so many exponents from `lowest` up. */
static struct check_form float_form(const struct datatype_info *type, int lowest, int exponents)
{
    uint64_t magnitudes = ((uint64_t)exponents << type->mantissa_bits) - 1;
    return form(sign_bit(type) | magnitudes, float_bits(type, scalbn(1, lowest)));
}

/* x is 2x - x: exact whatever its mantissa, and a share's last bit is not rounded away. */
static struct recipe float_split(const struct datatype_info *type, struct check_form sum)
{
    struct recipe recipe = {.result = sum, .shares = {sum, sum}};
    recipe.shares[0].base += UINT64_C(1) << type->mantissa_bits;
    recipe.shares[1].flip = sign_bit(type);
    return recipe;
}

/* Shares and their sum are powers of two, so the result has the mantissa of 1/ranks however that
 * is applied. Ways differ only where 1/ranks is subnormal or is rounded twice. */
static struct recipe float_avg(const struct datatype_info *type, int ranks)
{
    double exact = 1.0 / ranks, usual = float_avg_factor(type, ranks);
    if (usual == 0)
        return (struct recipe){0};
    /* NCCL's symmetric kernels sum in a wider type, and multiply in it afterwards. */
    const struct datatype_info *wide = &datatypes[type->size == 1 ? TYPE_HALF : TYPE_FLOAT];
    double others[CHECK_OTHER_ROUNDINGS] = {
        float_round(type, exact),
        float_round_wide(type, exact),
        type->size == 8 ? exact : float_round_wide(type, float_avg_factor(wide, ranks)),
    };

    /* The sum's exponent leaves room for the larger share above, and keeps results normal. */
    int top = float_bias(type) - (type != &datatypes[TYPE_F8E4M3]);
    int bottom = 1 - float_bias(type) - ilogb(exact);
    int exponents = (int)power_of_two_within(MIN(top - bottom + 1, 16));
    int lowest = MIN(MAX(bottom, 0), top - exponents + 1);
    struct check_form sum = float_form(type, lowest, exponents);
    sum.mask &= ~recipe_ones(type->mantissa_bits);

    struct recipe recipe = float_split(type, sum);
    recipe.result.base = float_bits(type, scalbn(usual, lowest));
    for (int i = 0; i < CHECK_OTHER_ROUNDINGS; i++)
        recipe.roundings[i] = (float_bits(type, scalbn(others[i], lowest)) - recipe.result.base) &
                              recipe_ones(8 * type->size);
    return recipe;
}

static struct recipe float_recipe(const struct check_span *span)
{
    const struct datatype_info *type = &datatypes[span->type];
    uint64_t sign = sign_bit(type), doubling = UINT64_C(1) << type->mantissa_bits;
    int exponents = MIN(float_bias(type) + 1, 16);
    struct recipe recipe = float_split(type, float_form(type, 1 - exponents / 2, exponents));
    switch (span->op) {
    case OP_SUM:
        return recipe;
    case OP_MULSUM: /* halves, each over its rank's factor; 2x over 2 would pass as the result */
        recipe.shares[0] = recipe.result;
        if (span->rank != CHECK_REDUCED)
            recipe.shares[0].base -=
                op_mulsum_factor(span->type, span->rank) - float_bits(type, 0.5);
        recipe.shares[1] = recipe.shares[0];
        return recipe;
    case OP_PROD: /* x is -x/2 times -2, and at least 4 in size so that no share is 1 */
        recipe.result = float_form(type, 2, exponents / 2);
        recipe.shares[0] = float_form(type, 1, exponents / 2);
        recipe.shares[0].flip = sign;
        recipe.shares[1] = form(0, sign | float_bits(type, 2));
        recipe.identity = float_bits(type, 1);
        return recipe;
    case OP_AVG:
        return float_avg(type, span->ranks);
    default: /* x beats twice its size on the losing side; the last finite number loses to both */
        recipe.shares[1] = recipe.shares[0];
        recipe.shares[1].mask &= ~sign;
        recipe.shares[1].flip = span->op == OP_MAX ? sign : 0;
        recipe.shares[0] = recipe.result;
        recipe.identity = sign - 1 - (span->type == TYPE_F8E4M3 ? 1 : doubling);
        recipe.identity |= recipe.shares[1].flip;
        return recipe;
    }
}

struct recipe recipe_for(const struct check_span *span)
{
    const struct datatype_info *type = &datatypes[span->type];
    if (span->op == OP_NONE)
        return (struct recipe){.result = form(recipe_ones(8 * type->size), 0)};
    return type->exponent_bits ? float_recipe(span) : integer_recipe(span);
}
