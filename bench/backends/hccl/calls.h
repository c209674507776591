/* The hccl backend's communicator, and the calls on it. See struct backend. */
#pragma once

#include "bench/backend.h"

/* The one stream, which opening the device makes. */
extern void *calls_stream;

int calls_make_id(struct backend_id *id, struct error *err);
int calls_connect(const struct backend_group *group, struct error *err);
int calls_disconnect(struct error *err);
int calls_collective(enum collective collective, const struct call *call, struct error *err);
int calls_exchange(const struct call *call, const struct transfer *transfers, size_t count,
                   struct error *err);
int calls_wait(struct error *err);
