/* The faults that spoil data. Each leaves the other ranks' traffic as it was, so nothing hangs. */
#include "tests/standin/corrupt.h"

#include <stdlib.h>
#include <string.h>

#include "bench/backends/cpu/reducer.h"

/* The element that leaves a reduction unchanged, in the low bits. */
static uint64_t corrupt_identity(enum datatype type, enum op op)
{
    const struct datatype_info *info = &datatypes[type];
    uint64_t sign = 1ULL << (info->size * 8 - 1), largest = sign - 1;
    if (info->exponent_bits)
        largest -= type == TYPE_F8E4M3 ? 1 : 1ULL << info->mantissa_bits;
    if (op == OP_PROD)
        return op_mulsum_factor(type, 0);
    if (op == OP_MIN)
        return info->is_signed ? largest : UINT64_MAX;
    if (op == OP_MAX && info->is_signed)
        return info->exponent_bits ? sign | largest : sign;
    return 0;
}

void corrupt_before(struct corruptible *data, struct fault_effect effect)
{
    struct comm_call *call = &data->call;
    if (FAULT_HAS(effect, FAULT_NOOP) && data->recv_bytes)
        data->kept = memcpy(xcalloc(1, data->recv_bytes), call->recv, data->recv_bytes);
    if (FAULT_HAS(effect, FAULT_OMIT) && data->send_bytes) {
        uint64_t identity = corrupt_identity(call->type, call->op);
        size_t size = datatypes[call->type].size;
        call->send = data->input = xcalloc(1, data->send_bytes);
        for (size_t at = 0; at < data->send_bytes; at += size)
            memcpy(data->input + at, &identity, size);
    } else if (FAULT_HAS(effect, FAULT_TWICE) && call->op != OP_NONE) {
        data->input = xcalloc(1, data->send_bytes);
        reducer_make(call->type, call->op, 1, 0)
            .combine(data->input, call->send, call->send, data->send_bytes);
        call->send = data->input;
    }
}

void corrupt_after(struct corruptible *data, struct fault_effect effect)
{
    char *result = data->call.recv;
    size_t size = datatypes[data->call.type].size, half = data->recv_bytes / size / 2 * size;
    if (data->kept)
        memcpy(result, data->kept, data->recv_bytes);
    if (FAULT_HAS(effect, FAULT_FLIP) && data->recv_bytes)
        result[half] ^= 1;
    for (size_t i = 0; FAULT_HAS(effect, FAULT_SWAP) && i < half; i++) {
        char first = result[i];
        result[i] = result[half + i];
        result[half + i] = first;
    }
    free(data->kept);
    free(data->input);
}
