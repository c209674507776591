/* The wordings by which NCCL, its plugins and CUDA betray a fault. Whether it is one in a given run
 * is for coord/judge/ to say. */
#pragma once

#include "proto/logline.h"

enum symptom {
    SYMPTOM_NO_INTERFACE,
    SYMPTOM_REFUSED,
    SYMPTOM_UNREACHABLE,
    SYMPTOM_REDIALING,
    SYMPTOM_RETRY_EXCEEDED,
    SYMPTOM_PROTECTION,
    SYMPTOM_MEMLOCK,
    SYMPTOM_SHM,
    SYMPTOM_DUPLICATE_GPU,
    SYMPTOM_OLD_DRIVER,
    SYMPTOM_FABRIC,
    SYMPTOM_NVLS,
    SYMPTOM_NVLS_SKIPPED,
    SYMPTOM_SOCKET_TYPE,
    SYMPTOM_LINK_LAYERS,
    SYMPTOM_VERSIONS,
    /* These are common in healthy logs, and only explain what is otherwise seen. */
    SYMPTOM_RDMA_UNOPENED,
    SYMPTOM_NO_VERBS,
    SYMPTOM_NO_RDMA,
    SYMPTOM_GDR_UNSUPPORTED,
    SYMPTOM_GDR_SUPPORTED,
    SYMPTOM_GDR_TOO_FAR,
    SYMPTOM_COUNT
};

/* The keys of a digest's "symptoms". */
extern const char *const symptom_names[SYMPTOM_COUNT];

/* Whether NCCL gives up after a line with that symptom. */
bool symptom_is_fatal(enum symptom symptom, const struct logline *parts);

/* Whether peers that have finished and left can cause it. */
bool symptom_is_of_connecting(enum symptom symptom);

/* Whether the line shows an error on its way out of NCCL, as "init.cc:1534 -> 2" does. */
bool symptom_is_unwinding(const struct logline *parts);

/* What a line shows, or SYMPTOM_COUNT. */
enum symptom symptom_find(const char *line, const struct logline *parts);
