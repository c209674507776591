#include "coord/dialect.h"

#include <string.h>

static const struct dialect nvidia = {
    .device = "GPU",
    .library = "NCCL",
    .runtime = "CUDA",
    .tool = "nvidia-smi",
    .visible = "CUDA_VISIBLE_DEVICES",
    .tunables = "NCCL_ALGO and NCCL_PROTO",
};

static const struct dialect ascend = {
    .device = "NPU",
    .library = "HCCL",
    .runtime = "CANN",
    .tool = "npu-smi info",
    .visible = "ASCEND_RT_VISIBLE_DEVICES",
    .tunables = "HCCL_ALGO and HCCL_BUFFSIZE",
    .ignores_nccl = true,
};

const struct dialect *dialect_of(const char *backend)
{
    return strcmp(backend, "hccl") == 0 ? &ascend : &nvidia;
}
