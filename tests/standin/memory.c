/* Keeps the blocks of device memory, and each device's account as this process sees it. */
#include "tests/standin/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/standin/knobs.h"

/* A multiple of any page size. As much again follows each block, so that overruns fault. */
enum { GRANULE = 64 << 10 };

static struct block *blocks;
static int64_t used[KNOBS_MAX_DEVICES];

static size_t memory_rounded(size_t size)
{
    return roundup(size, GRANULE);
}

static char *memory_reserve(size_t size)
{
    char *range = mmap(NULL, memory_rounded(size) + GRANULE, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) {
        perror("stand-in: mmap");
        abort();
    }
    return range;
}

struct block *memory_allocate(int device, size_t size)
{
    static int made;
    if (size > (size_t)memory_available(device))
        return NULL;
    struct block *block = xcalloc(1, sizeof(*block));
    *block = (struct block){.next = blocks, .size = size, .device = device, .number = made++};
    block->address = (uintptr_t)memory_reserve(size);
    if (!knobs.dry) {
        block->bytes = memory_reserve(size);
        mprotect(block->bytes, memory_rounded(size), PROT_READ | PROT_WRITE);
        madvise(block->bytes, memory_rounded(size), MADV_HUGEPAGE);
        memset(block->bytes, 0xa5, size);
    }
    used[device] += memory_rounded(size);
    return blocks = block;
}

void memory_free(struct block *block)
{
    struct block **link = &blocks;
    while (*link != block)
        link = &(*link)->next;
    *link = block->next;
    used[block->device] -= memory_rounded(block->size);
    munmap((void *)block->address, memory_rounded(block->size) + GRANULE);
    if (block->bytes)
        munmap(block->bytes, memory_rounded(block->size) + GRANULE);
    free(block);
}

int64_t memory_available(int device)
{
    return knobs.memory - used[device];
}

struct block *memory_find(uintptr_t address, size_t size)
{
    for (struct block *block = blocks; block; block = block->next)
        if (size <= block->size && address - block->address <= block->size - size)
            return block;
    return NULL;
}

char *memory_bytes(const struct block *block, uintptr_t address)
{
    return block->bytes ? block->bytes + (address - block->address) : NULL;
}

struct memory_name memory_name(uintptr_t address)
{
    struct memory_name name = {"none"};
    const struct block *block = memory_find(address, 0);
    if (block)
        snprintf(name.text, sizeof(name.text), "B%d+%zu", block->number,
                 (size_t)(address - block->address));
    return name;
}
