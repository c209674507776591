/* What messages call a backend's devices and tools, so that an Ascend host is not sent to
 * nvidia-smi. */
#pragma once

struct dialect {
    const char *device;   /* "GPU" */
    const char *library;  /* "NCCL" */
    const char *runtime;  /* "CUDA" */
    const char *tool;     /* that lists the devices */
    const char *visible;  /* the variable that hides some */
    const char *tunables; /* the variables that choose an algorithm */
};

/* NVIDIA's, for any backend without one of its own. */
const struct dialect *dialect_of(const char *backend);
