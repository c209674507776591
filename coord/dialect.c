#include "coord/dialect.h"

#include <string.h>

static const struct dialect nvidia = {
    "GPU", "NCCL", "CUDA", "nvidia-smi", "CUDA_VISIBLE_DEVICES", "NCCL_ALGO and NCCL_PROTO"};
static const struct dialect ascend = {"NPU",
                                      "HCCL",
                                      "CANN",
                                      "npu-smi info",
                                      "ASCEND_RT_VISIBLE_DEVICES",
                                      "HCCL_ALGO and HCCL_BUFFSIZE"};

const struct dialect *dialect_of(const char *backend)
{
    return strcmp(backend, "hccl") == 0 ? &ascend : &nvidia;
}
