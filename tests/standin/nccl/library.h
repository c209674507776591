/* The stand-in NCCL's insides. Calls return an ncclResult_t. */
#pragma once

#include <nccl.h>

#include "tests/standin/cuda/driver.h"
#include "tests/standin/fault.h"
#include "tests/standin/knobs.h"
#include "tests/standin/lockstep.h"

/* Returns from the caller if a call failed. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        ncclResult_t result_ = (call);                                                             \
        if (result_)                                                                               \
            return result_;                                                                        \
    } while (0)

/* Exports `function` as `name` if the pretended version has it. Otherwise dlsym yields NULL. */
#define EXPORT_SINCE(version, name, function)                                                      \
    __attribute__((used)) static __typeof__(&(function)) resolve_##name(void)                      \
    {                                                                                              \
        return knobs.nccl_version >= (version) ? (function) : NULL;                                \
    }                                                                                              \
    __typeof__(function) export_##name __asm__(#name) __attribute__((ifunc("resolve_" #name)))

struct premul {
    bool live;
    enum datatype type;
    uint64_t factor;
};

struct ncclComm {
    struct handle handle;
    int rank, ranks;
    CUcontext context;
    int least_capability;
    bool does_nothing;      /* dry, and with nothing to time, trace or spoil */
    struct comm *transport; /* NULL when dry */
    struct queue *queue;    /* where its latest work went */
    struct block *overhead;
    _Atomic ncclResult_t async_error;
    int graphs, registrations;
    struct premul premuls[64];
};

ncclResult_t communicator_check(const struct ncclComm *comm);

/* What one group, or one call outside any, puts on a stream. */
struct batch {
    struct work work;
    struct ncclComm *comm;
    size_t count;
    struct operation operations[];
};

void fabric_run(struct work *work, struct queue *queue);
/* On the caller's thread: waits for the communicator's work, then until every rank is here. */
ncclResult_t fabric_meet(struct ncclComm *comm, int kind);

ncclResult_t group_add(struct ncclComm *comm, CUstream stream, const struct operation *operation);
/* Passes the result on, and has a failure fail the open group too. */
ncclResult_t group_note(ncclResult_t result);
bool group_is_open(void);

/* Returns -1 for a type that the pretended version lacks. */
int enqueue_type(ncclDataType_t datatype);

/* Checks a caller's ncclConfig_t, which may be NULL, and traces it. */
ncclResult_t config_check(const void *config);

/* Connects the communicator's transport, and learns about the other ranks. */
ncclResult_t bootstrap_join(struct ncclComm *comm, const ncclUniqueId *ids, int id_count);

/* Logs how the ranks are connected, given each one's host. */
void story_tell(const struct ncclComm *comm, const uint64_t *hosts);

void log_version(int rank);
/* At INFO, if NCCL_DEBUG_SUBSYS takes any of these subsystems, such as "INIT,NET". */
void log_under(const char *subsystems, const char *format, ...) PRINTF_LIKE(2, 3);
#define log_info(...) log_under("INIT", __VA_ARGS__)
void log_warn(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4);
#define FAIL(result, ...) (log_warn(__FILE__, __LINE__, __VA_ARGS__), (result))
