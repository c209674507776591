/* What each chip takes, listed as HCCL's API reference lists it. */
#include <string.h>

#include "proto/text.h"
#include "tests/standin/ascend/hccl.h"

#define MOVED " int8 uint8 int16 uint16 int32 uint32 int64 uint64 half float double "
#define VARIANTS "all_gatherv reduce_scatterv alltoallvc"

static const struct chip {
    const char *prefix, *reduced, *moved;
    const char *variants, *scattered; /* its calls, and HcclReduceScatterV's types and ops */
    bool is_inference;
} chips[] = {
    {"Ascend950", " int8 int16 int32 int64 uint64 half float double bfloat16 ",
     MOVED "bfloat16 f8e4m3 f8e5m2 ", VARIANTS,
     " int8 int16 int32 int64 half float bfloat16 sum prod max min ", false},
    {"Ascend910_93", " int8 int16 int32 int64 half float bfloat16 ", MOVED "bfloat16 ", VARIANTS,
     " int8 int16 int32 int64 half float bfloat16 sum max min ", false},
    {"Ascend910B3", " int8 int16 int32 int64 half float bfloat16 ", MOVED "bfloat16 ", VARIANTS,
     " int8 int16 int32 half float bfloat16 sum max min ", false},
    {"Ascend910", " int8 int32 int64 half float ", MOVED, "", "", false},
    {"Ascend310P", " int8 int16 int32 half float ", MOVED, "all_gatherv reduce_scatterv",
     " int16 half float sum ", true},
};

static const char *const type_names[] = {
    [HCCL_DATA_TYPE_INT8] = "int8",      [HCCL_DATA_TYPE_UINT8] = "uint8",
    [HCCL_DATA_TYPE_INT16] = "int16",    [HCCL_DATA_TYPE_UINT16] = "uint16",
    [HCCL_DATA_TYPE_INT32] = "int32",    [HCCL_DATA_TYPE_UINT32] = "uint32",
    [HCCL_DATA_TYPE_INT64] = "int64",    [HCCL_DATA_TYPE_UINT64] = "uint64",
    [HCCL_DATA_TYPE_FP16] = "half",      [HCCL_DATA_TYPE_FP32] = "float",
    [HCCL_DATA_TYPE_FP64] = "double",    [HCCL_DATA_TYPE_BFP16] = "bfloat16",
    [HCCL_DATA_TYPE_FP8E4M3] = "f8e4m3", [HCCL_DATA_TYPE_FP8E5M2] = "f8e5m2",
};

static const enum op ops[] = {[HCCL_REDUCE_SUM] = OP_SUM,
                              [HCCL_REDUCE_PROD] = OP_PROD,
                              [HCCL_REDUCE_MAX] = OP_MAX,
                              [HCCL_REDUCE_MIN] = OP_MIN};

static const struct chip *hccl_chip(void)
{
    for (const struct chip *chip = chips; chip < chips + ARRAY_LEN(chips); chip++)
        if (text_starts(aclrtGetSocName(), chip->prefix))
            return chip;
    knobs_refuse("STANDIN_SOC", aclrtGetSocName());
}

HcclResult hccl_support(int kind, HcclDataType type, HcclReduceOp op, struct comm_call *call)
{
    const struct chip *chip = hccl_chip();
    bool is_batch = kind >= COLLECTIVE_COUNT, reduces = !is_batch && collectives[kind].reduces;
    if ((chip->is_inference && (is_batch || collectives[kind].rooted)) ||
        (!is_batch && collectives[kind].is_variant &&
         !strstr(chip->variants, collectives[kind].name)))
        return FAIL(HCCL_E_NOT_SUPPORT, "this chip lacks the call");
    const char *name = type < ARRAY_LEN(type_names) ? type_names[type] : NULL;
    char word[16];
    snprintf(word, sizeof(word), " %s ", name ?: "?");
    if (!name || !strstr(reduces ? chip->reduced : chip->moved, word))
        return FAIL(HCCL_E_NOT_SUPPORT, "EI0003: data type %d is not supported", type);
    if (reduces &&
        (op >= ARRAY_LEN(ops) || (op == HCCL_REDUCE_PROD && strstr(" int16 bfloat16 ", word)) ||
         (op != HCCL_REDUCE_SUM && type == HCCL_DATA_TYPE_INT16 && chip->is_inference)))
        return FAIL(HCCL_E_NOT_SUPPORT, "EI0003: op %d is not supported for %s", op, name);
    if (kind == REDUCE_SCATTERV &&
        !(strstr(chip->scattered, word) && strstr(chip->scattered, op_names[ops[op]])))
        return FAIL(HCCL_E_NOT_SUPPORT, "EI0003: this call has no op %d for %s", op, name);
    call->type = datatype_find(name);
    call->op = reduces ? ops[op] : OP_NONE;
    return HCCL_SUCCESS;
}
