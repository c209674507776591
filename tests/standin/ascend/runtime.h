/* The stand-in runtime's insides, which the stand-in HCCL shares. */
#pragma once

#include "proto/error.h"
#include "tests/standin/ascend/interface.h"
#include "tests/standin/fault.h"
#include "tests/standin/knobs.h"
#include "tests/standin/memory.h"
#include "tests/standin/queue.h"
#include "tests/standin/trace.h"

/* Returns from the caller if a call failed. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        int result_ = (call);                                                                      \
        if (result_)                                                                               \
            return result_;                                                                        \
    } while (0)

/* Leaves the text for aclGetRecentErrMsg. */
void runtime_report(const char *format, ...) PRINTF_LIKE(1, 2);
#define FAIL(result, ...) (runtime_report(__VA_ARGS__), (result))

/* This thread's NPU, as numbered before ASCEND_RT_VISIBLE_DEVICES; -1 until aclrtSetDevice. */
int runtime_device(void);
aclError runtime_need_device(void);

struct stream {
    struct stream *next;
    struct queue *queue;
    bool has_mode, stops;
    bool failed; /* the queue's thread sets these two */
    struct error failure;
};

/* NULL unless the handle is a stream's. */
struct stream *stream_find(aclrtStream handle);
/* For work that is running. Unless the stream stops on failure, nobody hears of it. */
void stream_fail(struct stream *stream, const struct error *why);

/* Whether all of the range is device memory, which an empty one is. */
bool copy_locate(const void *address, size_t size, char **bytes);
