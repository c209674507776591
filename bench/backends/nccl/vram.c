/* Buffers on the GPU. Every copy goes on the worker's stream, since the null stream is not ordered
 * with a non-blocking one. */
#include "bench/backends/nccl/gpu.h"

int vram_allocate(size_t bytes, void **memory, struct error *err)
{
    /* NCCL's allocator, because registration and NVLS need its alignment and handle types. */
    if (LIBNCCL(err, MemAlloc, memory, MAX(bytes, 1))) {
        size_t free_bytes, total_bytes;
        if (driver.MemGetInfo(&free_bytes, &total_bytes) == CUDA_SUCCESS && bytes > free_bytes)
            return error_set(err,
                             "too little GPU memory for a buffer of %zu bytes: %zu MiB of %zu are "
                             "free (lower -e, or end the other processes that nvidia-smi lists)",
                             bytes, free_bytes >> 20, total_bytes >> 20);
        return error_wrap(err, "cannot allocate %zu bytes of GPU memory", bytes);
    }
    if (DRIVER(err, MemsetD8Async, (CUdeviceptr)*memory, 0, bytes, gpu.stream))
        return -1;
    return custream_wait(err);
}

int vram_release(void *memory, struct error *err)
{
    /* Unlike cudaFree, ncclMemFree may unmap memory from under queued work. */
    return custream_wait(err) ? -1 : LIBNCCL(err, MemFree, memory);
}

int vram_used(int64_t *bytes, struct error *err)
{
    size_t free_bytes, total_bytes;
    if (DRIVER(err, MemGetInfo, &free_bytes, &total_bytes))
        return -1;
    *bytes = (int64_t)(total_bytes - free_bytes);
    return 0;
}

/* A copy with pageable memory may block until the stream is idle, deaf to NCCL's errors. So both
 * directions wait first. */

int vram_upload(void *to, const void *from_host, size_t bytes, struct error *err)
{
    if (custream_wait(err) ||
        DRIVER(err, MemcpyHtoDAsync, (CUdeviceptr)to, from_host, bytes, gpu.stream))
        return -1;
    return custream_wait(err);
}

int vram_download(void *to_host, const void *from, size_t bytes, struct error *err)
{
    if (custream_wait(err) ||
        DRIVER(err, MemcpyDtoHAsync, to_host, (CUdeviceptr)from, bytes, gpu.stream))
        return -1;
    return custream_wait(err);
}
