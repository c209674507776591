#include "proto/symptom.h"

#include <string.h>

#include "proto/text.h"

const char *const symptom_names[SYMPTOM_COUNT] = {
    [SYMPTOM_NO_INTERFACE] = "no_interface",
    [SYMPTOM_REFUSED] = "refused",
    [SYMPTOM_UNREACHABLE] = "unreachable",
    [SYMPTOM_REDIALING] = "redialing",
    [SYMPTOM_RETRY_EXCEEDED] = "retry_exceeded",
    [SYMPTOM_PROTECTION] = "protection",
    [SYMPTOM_MEMLOCK] = "memlock",
    [SYMPTOM_SHM] = "shm",
    [SYMPTOM_DUPLICATE_GPU] = "duplicate_gpu",
    [SYMPTOM_OLD_DRIVER] = "old_driver",
    [SYMPTOM_FABRIC] = "fabric",
    [SYMPTOM_NVLS] = "nvls",
    [SYMPTOM_NVLS_SKIPPED] = "nvls_skipped",
    [SYMPTOM_SOCKET_TYPE] = "socket_type",
    [SYMPTOM_LINK_LAYERS] = "link_layers",
    [SYMPTOM_VERSIONS] = "versions",
    [SYMPTOM_RDMA_UNOPENED] = "rdma_unopened",
    [SYMPTOM_NO_VERBS] = "no_verbs",
    [SYMPTOM_NO_RDMA] = "no_rdma",
    [SYMPTOM_GDR_UNSUPPORTED] = "gdr_unsupported",
    [SYMPTOM_GDR_SUPPORTED] = "gdr_supported",
    [SYMPTOM_GDR_TOO_FAR] = "gdr_too_far",
};

/* The first row that fits wins. */
struct wording {
    enum symptom symptom;
    const char *first, *then, *unless;
};

/* Anywhere in a line that is not INFO: NCCL lowers to INFO the warnings that it recovers from. */
static const struct wording warnings[] = {
    {SYMPTOM_NO_INTERFACE, "Bootstrap : no socket interface found", "", NULL},
    {SYMPTOM_NO_INTERFACE, "NET/Socket : no interface found", "", NULL},
    {SYMPTOM_NO_INTERFACE, "NET/IB : No IP interface found", "", NULL},
    {SYMPTOM_NO_INTERFACE, "No usable listening interface found", "", NULL},
    {SYMPTOM_NO_INTERFACE, "verify NCCL_OOB_NET_IFNAME", "", NULL},

    {SYMPTOM_REFUSED, "Connect to ", "Connection refused", NULL},
    {SYMPTOM_REFUSED, "Connect: connect ", "Connection refused", NULL},
    {SYMPTOM_REFUSED, "Call to connect ", "Connection refused", NULL},
    {SYMPTOM_REFUSED, "Connect: exceeded retries", "", NULL},
    {SYMPTOM_REFUSED, "Connect to ", "Software caused connection abort", NULL},
    {SYMPTOM_UNREACHABLE, "Connect to ", "> failed", NULL},
    {SYMPTOM_UNREACHABLE, "Connect to ", "> returned", NULL},
    {SYMPTOM_UNREACHABLE, "Connect: connect ", "", NULL},
    {SYMPTOM_UNREACHABLE, "Call to connect failed", "", NULL},
    {SYMPTOM_UNREACHABLE, "Connect: exceeded timeouts", "", NULL},
    {SYMPTOM_UNREACHABLE, "socketPollConnect poll() returned", "", NULL},
    /* Muster's own words. */
    {SYMPTOM_UNREACHABLE, "cannot reach ", "no answer (workers connect", NULL},
    {SYMPTOM_UNREACHABLE, "cannot connect to rank ", "No route to host", NULL},
    {SYMPTOM_UNREACHABLE, "cannot connect to rank ", "Network is unreachable", NULL},
    {SYMPTOM_UNREACHABLE, "cannot connect to the rank ", "No route to host", NULL},
    {SYMPTOM_UNREACHABLE, "cannot connect to the rank ", "Network is unreachable", NULL},

    {SYMPTOM_RETRY_EXCEEDED, "Got completion ", "with error 12,", NULL},
    {SYMPTOM_RETRY_EXCEEDED, "Got completion ", "status=12 ", NULL},
    {SYMPTOM_RETRY_EXCEEDED, "Got completion ", "status=IBV_WC_RETRY_EXC_ERR", NULL},
    {SYMPTOM_PROTECTION, "Got completion ", "with error 4,", NULL},
    {SYMPTOM_PROTECTION, "Got completion ", "status=4 ", NULL},
    {SYMPTOM_PROTECTION, "Got completion ", "status=IBV_WC_LOC_PROT_ERR", NULL},

    /* Old releases give no errno. Another errno is not the limit's doing. */
    {SYMPTOM_MEMLOCK, "Call to ibv_reg_mr", " failed", "with error"},
    {SYMPTOM_MEMLOCK, "Call to ibv_create_cq failed", "", "with error"},
    {SYMPTOM_MEMLOCK, "Call to ibv_create_qp failed", "", "with error"},
    {SYMPTOM_MEMLOCK, "Call to ibv_reg_mr", "Cannot allocate memory", NULL},
    {SYMPTOM_MEMLOCK, "Call to ibv_create_", "Cannot allocate memory", NULL},
    {SYMPTOM_MEMLOCK, "NET/OFI Unable to register memory", "Cannot allocate memory", NULL},

    {SYMPTOM_SHM, "Error while creating shared memory segment", "", "error: "},
    {SYMPTOM_SHM, "shared memory", "No space left on device", NULL},
    {SYMPTOM_SHM, "Error: failed to extend /dev/shm", "", NULL},
    {SYMPTOM_SHM, "posix_fallocate failed", "No space left on device", NULL},

    {SYMPTOM_DUPLICATE_GPU, "Duplicate GPU detected", "", NULL},
    {SYMPTOM_DUPLICATE_GPU, "Multiple Ranks are using the same GPU", "", NULL},
    {SYMPTOM_OLD_DRIVER, "CUDA driver version is insufficient", "", NULL},
    {SYMPTOM_OLD_DRIVER, "CUDA Driver version found is", "Minimum requirement", NULL},
    {SYMPTOM_OLD_DRIVER, "Muster needs a driver for CUDA", "", NULL},
    {SYMPTOM_FABRIC, "system not yet initialized", "", NULL},
    {SYMPTOM_FABRIC, "CUDA_ERROR_SYSTEM_NOT_READY", "", NULL},
    {SYMPTOM_NVLS, "nvls.cc:", "Cuda failure", "out of memory"},
    {SYMPTOM_NVLS, "Failed to bind NVLink SHARP", "", NULL},

    {SYMPTOM_SOCKET_TYPE, "socketFinalizeAccept", "wrong type", NULL},
    {SYMPTOM_LINK_LAYERS, "net devices with different link_layer", "", NULL},
    {SYMPTOM_LINK_LAYERS, "Attempted to connect incompatible devices", "", NULL},
    {SYMPTOM_LINK_LAYERS, "device is incompatible with the local", "", NULL},
    {SYMPTOM_VERSIONS, "Mismatched NCCL version detected", "", NULL},
    {SYMPTOM_VERSIONS, "NCCL version mismatch with remote peer", "", NULL},

    {SYMPTOM_RDMA_UNOPENED, "NET/IB : Unable to open device", "", NULL},
    {SYMPTOM_NO_VERBS, "Failed to open libibverbs", "", NULL},
};

/* At the start of an INFO line's text, which keeps a flood cheap. */
static const struct wording remarks[] = {
    {SYMPTOM_REDIALING, "socket", ", retrying (", "Connection refused"},
    {SYMPTOM_REDIALING, "ncclOsSocket", ", retrying (", "Connection refused"},
    {SYMPTOM_NVLS_SKIPPED, "Failed to bind NVLink SHARP", "", NULL},
    {SYMPTOM_SOCKET_TYPE, "socketFinalizeAccept", "wrong socket type", NULL},
    {SYMPTOM_NO_VERBS, "Failed to open libibverbs", "", NULL},
    {SYMPTOM_NO_RDMA, "NET/IB : No device found", "", NULL},
    {SYMPTOM_GDR_UNSUPPORTED, "NET/", "GPU Direct RDMA Disabled", "(distance"},
    {SYMPTOM_GDR_SUPPORTED, "NET/", "GPU Direct RDMA Enabled", NULL},
    {SYMPTOM_GDR_SUPPORTED, "GPU Direct RDMA Enabled", "", NULL},
    {SYMPTOM_GDR_TOO_FAR, "NET/", "GPU Direct RDMA Disabled", NULL},
    {SYMPTOM_GDR_TOO_FAR, "GPU Direct RDMA Disabled", "", NULL},
};

static bool fits(const struct wording *wording, const char *at)
{
    return at && strstr(at, wording->then) && !(wording->unless && strstr(at, wording->unless));
}

enum symptom symptom_find(const char *line, const struct logline *parts)
{
    if (parts->level == LOG_LEVEL_INFO) {
        for (const struct wording *w = remarks; w < remarks + ARRAY_LEN(remarks); w++)
            if (text_starts(parts->text, w->first) && fits(w, parts->text))
                return w->symptom;
    } else if (parts->level != LOG_LEVEL_TRACE) {
        for (const struct wording *w = warnings; w < warnings + ARRAY_LEN(warnings); w++)
            if (fits(w, strstr(line, w->first)))
                return w->symptom;
    }
    return SYMPTOM_COUNT;
}

bool symptom_is_fatal(enum symptom symptom, const struct logline *parts)
{
    return symptom < SYMPTOM_RDMA_UNOPENED && parts->level != LOG_LEVEL_INFO;
}

bool symptom_is_of_connecting(enum symptom symptom)
{
    return symptom == SYMPTOM_REFUSED || symptom == SYMPTOM_UNREACHABLE ||
           symptom == SYMPTOM_SOCKET_TYPE;
}

/* Healthy runs unwind too, from a probe or a closed socket, but never as far as these. */
bool symptom_is_unwinding(const struct logline *parts)
{
    static const char *const files[] = {"init.cc:", "group.cc:", "enqueue.cc:"};
    static const char *const threads[] = {"[Async thread]", "[Proxy Thread]", "[Progress Thread]"};
    const char *arrow = parts->text + strcspn(parts->text, " ");
    /* 7 is ncclInProgress. */
    if (parts->level != LOG_LEVEL_INFO || !text_starts(arrow, " -> ") || arrow[4] < '1' ||
        arrow[4] > '6')
        return false;
    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        if (text_starts(parts->text, files[i]))
            return true;
    for (size_t i = 0; i < ARRAY_LEN(threads); i++)
        if (strstr(arrow, threads[i]))
            return true;
    return false;
}
