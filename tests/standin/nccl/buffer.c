/* NCCL's allocator, and the two kinds of registration. */
#include "tests/standin/memory.h"
#include "tests/standin/nccl/library.h"
#include "tests/standin/trace.h"

static const char LOCAL[] = "registration", SYMMETRIC[] = "window";
enum { WINDOW_ALIGNMENT = 4096, WINDOW_SYMMETRIC = 1 };

struct registration {
    struct handle handle;
    struct ncclComm *comm;
    struct block *block;
};

static ncclResult_t buffer_allocate(void **memory, size_t size)
{
    CUdeviceptr address;
    CUresult result = cuMemAlloc(&address, size);
    if (result) {
        const char *text;
        cuGetErrorString(result, &text);
        return FAIL(ncclUnhandledCudaError, "Cuda failure %d '%s'", result, text);
    }
    memory_find(address, size)->library = true;
    TRACE("ncclMemAlloc %s bytes=%zu", memory_name(address).text, size);
    *memory = (void *)address;
    return ncclSuccess;
}
EXPORT_SINCE(21900, ncclMemAlloc, buffer_allocate);

/* Unlike cuMemFree, this unmaps without waiting for the device. */
static ncclResult_t buffer_free(void *memory)
{
    if (!memory)
        return ncclSuccess;
    struct block *block = memory_find((uintptr_t)memory, 0);
    if (!block || block->address != (uintptr_t)memory || !block->library)
        return FAIL(ncclInvalidArgument, "the memory is not from ncclMemAlloc");
    if (block->pins || queue_any_busy())
        return FAIL(ncclInvalidUsage, "the memory is still registered, or the device is at work");
    TRACE("ncclMemFree %s", memory_name(block->address).text);
    memory_free(block);
    return ncclSuccess;
}
EXPORT_SINCE(21900, ncclMemFree, buffer_free);

static ncclResult_t buffer_pin(struct ncclComm *comm, const char *kind, void *memory, size_t size,
                               void **handle)
{
    CHECK(communicator_check(comm));
    struct block *block = memory_find((uintptr_t)memory, size);
    if (!block || block->device != comm->context->physical)
        return FAIL(ncclInvalidArgument, "the range is not in one block on this device");
    if (kind == SYMMETRIC && (!block->library || (uintptr_t)memory % WINDOW_ALIGNMENT))
        return FAIL(ncclInvalidArgument, "a window needs aligned memory from ncclMemAlloc");
    struct registration *registration = *handle = handle_new(kind, sizeof(*registration));
    registration->comm = comm;
    registration->block = block;
    comm->registrations++;
    block->pins++;
    return ncclSuccess;
}

static ncclResult_t buffer_unpin(struct ncclComm *comm, const char *kind, void *handle)
{
    CHECK(communicator_check(comm));
    struct registration *registration = handle;
    if (!handle_is(handle, kind) || registration->comm != comm)
        return FAIL(ncclInvalidUsage, "Deregister: Could not find handle");
    if (comm->graphs || queue_any_busy())
        return FAIL(ncclInvalidUsage, "a graph or queued work may still use the %s", kind);
    registration->handle.kind = NULL;
    registration->block->pins--;
    comm->registrations--;
    return ncclSuccess;
}

static ncclResult_t buffer_register(ncclComm_t comm, void *memory, size_t size, void **handle)
{
    TRACE("ncclCommRegister %s bytes=%zu", memory_name((uintptr_t)memory).text, size);
    return buffer_pin(comm, LOCAL, memory, size, handle);
}
EXPORT_SINCE(21900, ncclCommRegister, buffer_register);

static ncclResult_t buffer_deregister(ncclComm_t comm, void *handle)
{
    TRACE("ncclCommDeregister");
    return buffer_unpin(comm, LOCAL, handle);
}
EXPORT_SINCE(21900, ncclCommDeregister, buffer_deregister);

static ncclResult_t buffer_register_window(ncclComm_t comm, void *memory, size_t size,
                                           void **window, int flags)
{
    TRACE("ncclCommWindowRegister %s bytes=%zu flags=%d", memory_name((uintptr_t)memory).text, size,
          flags);
    if (flags & ~WINDOW_SYMMETRIC)
        return FAIL(ncclInvalidArgument, "unknown window flags");
    CHECK(buffer_pin(comm, SYMMETRIC, memory, size, window));
    return fabric_meet(comm, WINDOW);
}
EXPORT_SINCE(22700, ncclCommWindowRegister, buffer_register_window);

static ncclResult_t buffer_deregister_window(ncclComm_t comm, void *window)
{
    TRACE("ncclCommWindowDeregister");
    return buffer_unpin(comm, SYMMETRIC, window);
}
EXPORT_SINCE(22700, ncclCommWindowDeregister, buffer_deregister_window);
