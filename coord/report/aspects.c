#include "coord/report/aspects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "coord/judge/hardware.h"
#include "proto/message.h"
#include "proto/text.h"

/* An aspect is a list of phrases, each with how many devices it fits: "7 x Gen5 x16, 1 x Gen5 x8".
 */
struct view {
    const struct record_host *host;
    const json_t *facts, *gpus, *npus, *rdma;
    struct hardware hardware;
    bool names;
    json_t *phrases;
};

enum { SAID = -1 };

static void aspects_add(struct view *view, bool counted, const char *format, ...) PRINTF_LIKE(3, 4);
static void aspects_add(struct view *view, bool counted, const char *format, ...)
{
    char phrase[512];
    va_list args;
    va_start(args, format);
    vsnprintf(phrase, sizeof(phrase), format, args);
    va_end(args);
    if (*phrase)
        json_object_set_new_nocheck(
            view->phrases, phrase,
            json_integer(counted ? MAX(message_int(view->phrases, phrase), 0) + 1 : SAID));
}

#define SAY(view, ...) aspects_add((view), false, __VA_ARGS__)
#define COUNT(view, ...) aspects_add((view), true, __VA_ARGS__)

static void aspects_gpus(struct view *view)
{
    for (size_t i = 0; i < json_array_size(view->gpus); i++) {
        const char *name = message_text(json_array_get(view->gpus, i), "name");
        COUNT(view, "%s", text_starts(name, "NVIDIA ") ? name + strlen("NVIDIA ") : name);
    }
    for (size_t i = 0; i < json_array_size(view->npus); i++)
        COUNT(view, "%s", message_text(json_array_get(view->npus, i), "name"));
}

static void aspects_driver(struct view *view)
{
    SAY(view, "%s", message_text(view->facts, "driver"));
}

static void aspects_nccl(struct view *view)
{
    const json_t *nccl = json_object_get(view->facts, "nccl");
    SAY(view, "%s", hardware_nccl_version(message_int(nccl, "version")).text);
    SAY(view, "%s", message_text(json_object_get(view->facts, "cann"), "version"));
}

static void aspects_compute_nics(struct view *view)
{
    const char *layer = view->hardware.layer;
    layer = strcmp(layer, "InfiniBand") == 0 ? "IB"
            : strcmp(layer, "Ethernet") == 0 ? "RoCE"
                                             : layer;
    for (int i = 0; i < view->hardware.nic_count && !view->npus; i++)
        if (view->hardware.nics[i].active)
            COUNT(view, "%gG %s", view->hardware.nics[i].gbps, layer);
    for (size_t i = 0; i < json_array_size(view->npus); i++) {
        int64_t gbps = message_int(json_array_get(view->npus, i), "gbps");
        if (gbps > 0 && strcmp(message_text(json_array_get(view->npus, i), "link"), "UP") == 0)
            COUNT(view, "%lldG RoCE", (long long)gbps);
    }
}

static void aspects_hccl_file(struct view *view)
{
    const json_t *cann = json_object_get(view->facts, "cann");
    if (cann)
        SAY(view, "%s", json_object_get(cann, "path") ? message_text(cann, "path") : "not loaded");
}

/* The healthy are counted, and the others named. */
static void aspects_npu_state(struct view *view, const char *key, const char *healthy)
{
    for (size_t i = 0; i < json_array_size(view->npus); i++) {
        const json_t *npu = json_array_get(view->npus, i);
        const char *state = message_text(npu, key);
        if (!*state)
            COUNT(view, "unknown%s", json_object_get(npu, "error") ? "" : " (no hccn_tool)");
        else if (strcmp(state, healthy) == 0)
            COUNT(view, "%s", state);
        else
            SAY(view, "NPU %lld %s", (long long)message_int(npu, "id"), state);
    }
}

static void aspects_npu_links(struct view *view)
{
    aspects_npu_state(view, "link", "UP");
}

static void aspects_npu_health(struct view *view)
{
    aspects_npu_state(view, "health", "Success");
}

static void aspects_agent(struct view *view)
{
    SAY(view, "%s", view->host->agent_version ?: "");
}

static void aspects_cuda(struct view *view)
{
    int64_t cuda = message_int(view->facts, "cuda");
    if (cuda > 0)
        SAY(view, "up to %s", hardware_cuda_version(cuda).text);
    SAY(view, "%s", message_text(view->facts, "nvml_error"));
}

static void aspects_nccl_file(struct view *view)
{
    const json_t *nccl = json_object_get(view->facts, "nccl");
    SAY(view, "%s%s", message_text(nccl, "path"), message_text(nccl, "error"));
    if (message_int(nccl, "cuda") > 0)
        SAY(view, "for CUDA %s", hardware_cuda_version(message_int(nccl, "cuda")).text);
}

static void aspects_gpu_use(struct view *view)
{
    for (size_t i = 0; i < json_array_size(view->gpus); i++) {
        const json_t *gpu = json_array_get(view->gpus, i);
        const json_t *processes = json_object_get(gpu, "processes");
        COUNT(view, "%s",
              processes                     ? json_integer_value(processes) ? "in use" : "idle"
              : *message_text(gpu, "error") ? message_text(gpu, "error")
                                            : "unknown");
    }
    for (size_t i = 0; i < json_array_size(json_object_get(view->facts, "lost_gpus")); i++)
        COUNT(view, "on the bus but not in NVML");
}

/* An idle GPU's generation changes by the second, so the one shown is what it has under load. */
static void aspects_link(struct view *view, const json_t *device, bool is_gpu)
{
    struct hardware_link link = hardware_link(device);
    int gen = is_gpu ? link.best_gen : link.gen;
    const json_t *pcie = json_object_get(device, "pcie");
    long long own_gen = MAX(message_int(pcie, "max_gen"), link.best_gen);
    long long own_width = MAX(message_int(pcie, "max_width"), link.best_width);
    if (!gen || !link.width)
        return;
    if (gen < link.best_gen || link.width < link.best_width)
        COUNT(view, "Gen%d x%d (of Gen%d x%d)", gen, link.width, link.best_gen, link.best_width);
    else if (gen < own_gen || link.width < own_width)
        COUNT(view, "Gen%d x%d (the card could do Gen%lld x%lld)", gen, link.width,
              MAX(own_gen, gen), MAX(own_width, link.width));
    else
        COUNT(view, "Gen%d x%d", gen, link.width);
}

static void aspects_gpu_pcie(struct view *view)
{
    for (size_t i = 0; i < json_array_size(view->gpus); i++)
        aspects_link(view, json_array_get(view->gpus, i), true);
}

static void aspects_nvlinks(struct view *view)
{
    for (size_t i = 0; i < json_array_size(view->gpus); i++) {
        const json_t *gpu = json_array_get(view->gpus, i);
        if (message_int(gpu, "nvlinks"))
            COUNT(view, "%lld of %lld up", (long long)message_int(gpu, "nvlinks_up"),
                  (long long)message_int(gpu, "nvlinks"));
    }
}

static void aspects_fabric(struct view *view)
{
    for (size_t i = 0; i < json_array_size(view->gpus); i++)
        COUNT(view, "%s", message_text(json_array_get(view->gpus, i), "fabric"));
}

static void aspects_ports(struct view *view)
{
    for (size_t i = 0; i < json_array_size(view->rdma); i++) {
        const json_t *port = json_array_get(view->rdma, i);
        if (strcmp(message_text(port, "state"), "active") != 0)
            SAY(view, "%s:%lld %s", message_text(port, "name"),
                (long long)message_int(port, "port"), message_text(port, "state"));
        else
            COUNT(view, "%gG %s active%s%s", json_number_value(json_object_get(port, "gbps")),
                  message_text(port, "layer"), json_object_get(port, "twin") ? " (same cable)" : "",
                  json_object_get(port, "no_access") ? " (no access)" : "");
    }
}

static void aspects_nic_pcie(struct view *view)
{
    for (int i = 0; i < view->hardware.nic_count; i++)
        aspects_link(view, view->hardware.nics[i].facts, false);
}

static void aspects_firmware(struct view *view)
{
    for (int i = 0; i < view->hardware.nic_count; i++)
        COUNT(view, "%s", message_text(view->hardware.nics[i].facts, "firmware"));
}

/* What matters on RoCE is the index for NCCL_IB_GID_INDEX, and elsewhere the subnet. */
static void aspects_port_gids(struct view *view, const json_t *gids, bool is_roce)
{
    for (size_t i = 0; i < json_array_size(gids); i++) {
        const char *text = json_string_value(json_array_get(gids, i)) ?: "";
        const char *gid = strchr(text, ' ') ?: "";
        int digits = (int)strcspn(text, " ");
        if (!is_roce) {
            COUNT(view, "%s", text_starts(gid, " fe80:") ? "default subnet" : "own subnet");
            return;
        }
        if (text_ends(gid, " v2") && !text_starts(gid, " fe80:")) {
            COUNT(view, "RoCE v2 IPv%d at index %.*s", strchr(gid, '.') ? 4 : 6, digits, text);
            return;
        }
    }
    COUNT(view, "%s", is_roce ? "no routable RoCE v2 address" : "");
}

static void aspects_gids(struct view *view)
{
    for (int i = 0; i < view->hardware.nic_count; i++)
        if (view->hardware.nics[i].active)
            aspects_port_gids(view, json_object_get(view->hardware.nics[i].facts, "gids"),
                              strcmp(view->hardware.layer, "Ethernet") == 0);
}

static void aspects_gpudirect(struct view *view)
{
    const char *peer = message_text(view->facts, "peer_memory");
    const char *acs = message_text(view->facts, "acs"), *iommu = message_text(view->facts, "iommu");
    bool is_virtual = json_is_true(json_object_get(view->facts, "virtual"));
    if (view->npus)
        return;
    if (view->hardware.gpus || *peer) {
        SAY(view, "peer memory %s", *peer ? peer : "unknown");
        SAY(view, "ACS %s", *acs ? acs : is_virtual ? "unknown (in a VM)" : "unknown (needs root)");
    }
    SAY(view, "IOMMU %s", *iommu ? iommu : "unknown");
}

/* To two figures, since these sizes often follow from a host's memory, which is never quite equal.
 */
static void aspects_size(struct view *view, const char *what, const json_t *bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = json_number_value(bytes);
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < ARRAY_LEN(units); unit++)
        size /= 1024;
    if (!json_is_integer(bytes) || size < 0)
        SAY(view, "%s %s", what, size < 0 ? "unlimited" : "unknown");
    else if (size >= 99.5)
        SAY(view, "%s %.0f %s", what, round(size / 10) * 10, units[unit]);
    else
        SAY(view, "%s %.2g %s", what, size, units[unit]);
}

static void aspects_limits(struct view *view)
{
    aspects_size(view, "locked memory", json_object_get(view->facts, "memlock"));
    aspects_size(view, "/dev/shm", json_object_get(view->facts, "shm"));
}

static void aspects_interfaces(struct view *view)
{
    const json_t *interfaces = json_object_get(view->facts, "interfaces");
    for (size_t i = 0; i < json_array_size(interfaces); i++) {
        const json_t *interface = json_array_get(interfaces, i);
        const char *kind = message_text(interface, "kind");
        double mbps = (double)message_int(interface, "mbps");
        char speed[32] = "";
        if (mbps > 0)
            snprintf(speed, sizeof(speed), " %g%s", mbps < 1000 ? mbps : mbps / 1000,
                     mbps < 1000 ? "M" : "G");
        /* Containers come and go, and take these with them. */
        bool is_passing = strcmp(kind, "veth") == 0 || strcmp(kind, "bridge") == 0;
        if (view->names)
            SAY(view, "%s (%s%s)", message_text(interface, "name"), kind, speed);
        else
            aspects_add(view, !is_passing, "%s%s", kind, is_passing ? "" : speed);
    }
}

static const struct {
    const char *label;
    void (*describe)(struct view *view);
} aspects[] = {
    {"GPUS", aspects_gpus},
    {"DRIVER", aspects_driver},
    {"NCCL", aspects_nccl},
    {"COMPUTE NICS", aspects_compute_nics},
    {"agent", aspects_agent},
    {"CUDA", aspects_cuda},
    {"NCCL file", aspects_nccl_file},
    {"GPU use", aspects_gpu_use},
    {"HCCL file", aspects_hccl_file},
    {"NPU links", aspects_npu_links},
    {"NPU health", aspects_npu_health},
    {"GPU PCIe", aspects_gpu_pcie},
    {"NVLinks", aspects_nvlinks},
    {"fabric", aspects_fabric},
    {"RDMA ports", aspects_ports},
    {"NIC PCIe", aspects_nic_pcie},
    {"firmware", aspects_firmware},
    {"GIDs", aspects_gids},
    {"GPUDirect", aspects_gpudirect},
    {"limits", aspects_limits},
    {"interfaces", aspects_interfaces},
};

const char *aspects_label(size_t index)
{
    return index < ARRAY_LEN(aspects) ? aspects[index].label : NULL;
}

const char *aspects_heading(const struct record *record, size_t index)
{
    static const char *const ascend[ASPECTS_COLUMNS] = {"NPUS", NULL, "CANN", NULL};
    bool has_npus = false, has_gpus = false;
    for (size_t i = 0; index < ASPECTS_COLUMNS && i < record->job->host_count; i++) {
        has_npus |= json_object_get(record->hosts[i].facts, "npus") != NULL;
        has_gpus |= json_object_get(record->hosts[i].facts, "gpus") != NULL;
    }
    return (has_npus && !has_gpus ? ascend[index] : NULL) ?: aspects_label(index);
}

static int aspects_compare(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted, so that hosts fold whichever of their devices is the odd one. */
static json_t *aspects_join(json_t *phrases)
{
    const char **sorted = xcalloc(json_object_size(phrases), sizeof(*sorted)), *phrase;
    size_t count = 0;
    json_t *value;
    json_object_foreach (phrases, phrase, value)
        sorted[count++] = phrase;
    bool is_counted = count && message_int(phrases, sorted[0]) != SAID;
    if (is_counted)
        qsort(sorted, count, sizeof(*sorted), aspects_compare);
    struct text_builder builder;
    FILE *out = text_begin(&builder);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        if (message_int(phrases, sorted[i]) != SAID)
            fprintf(out, "%lld x ", (long long)message_int(phrases, sorted[i]));
        fputs(sorted[i], out);
    }
    char *text = text_end(&builder);
    json_t *joined = message_string(count ? text : "-");
    free(text);
    free(sorted);
    return joined;
}

json_t *aspects_describe(const struct record_host *host, bool names)
{
    struct view view = {.host = host,
                        .facts = host->facts,
                        .gpus = json_object_get(host->facts, "gpus"),
                        .npus = json_object_get(host->facts, "npus"),
                        .rdma = json_object_get(host->facts, "rdma"),
                        .names = names,
                        .phrases = json_object()};
    hardware_read(host, &view.hardware);
    json_t *texts = base_or_exit(json_object());
    for (size_t i = 0; i < ARRAY_LEN(aspects); i++) {
        aspects[i].describe(&view);
        json_object_set_new(texts, aspects[i].label, aspects_join(view.phrases));
        json_object_clear(view.phrases);
    }
    json_decref(view.phrases);
    return texts;
}
