/* No host says which of its NICs are for compute. They are taken to be those that share a PCIe
 * switch with a GPU, if any active one does, and among those the kind with the most capacity. The
 * rate is no part of a kind, so that a port which has come up slow still counts. */
#include "coord/judge/hardware.h"

#include <string.h>

#include "proto/message.h"
#include "proto/text.h"

/* Bounds the work that a host's facts can cause. */
#define MOST_PORTS 128
#define MOST_LANES 32

static bool hardware_is_active(const json_t *port)
{
    return strcmp(message_text(port, "state"), "active") == 0;
}

static double hardware_gbps(const json_t *port)
{
    double gbps = json_number_value(json_object_get(port, "gbps"));
    return hardware_is_active(port) && gbps > 0 && gbps < 1e6 ? gbps : 0;
}

struct kind {
    const char *layer, *model;
    int64_t lanes; /* tells the ConnectX that manages a B200's NVSwitches from the others */
    bool near_gpu;
};

static struct kind hardware_kind(const json_t *port)
{
    return (struct kind){message_text(port, "layer"), message_text(port, "model"),
                         message_int(json_object_get(port, "pcie"), "max_width"),
                         json_is_true(json_object_get(port, "near_gpu"))};
}

static bool hardware_same_kind(const struct kind *a, const struct kind *b)
{
    return a->near_gpu == b->near_gpu && a->lanes == b->lanes && strcmp(a->layer, b->layer) == 0 &&
           strcmp(a->model, b->model) == 0;
}

/* Returns the index of a port of the best kind. */
static size_t hardware_choose(const json_t *const *ports, const struct kind *kinds, size_t count)
{
    size_t best = 0;
    double best_score = -1;
    bool counted[MOST_PORTS] = {0};
    for (size_t i = 0; i < count; i++) {
        if (counted[i])
            continue;
        double score = 0;
        for (size_t j = i; j < count; j++) {
            if (!hardware_same_kind(&kinds[i], &kinds[j]))
                continue;
            counted[j] = true;
            /* Where no rate is known, numbers decide. */
            score += hardware_is_active(ports[j]) ? 1 + hardware_gbps(ports[j]) : 1.0 / MOST_PORTS;
        }
        if (kinds[i].near_gpu && score >= 1)
            score += 1e9;
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static void hardware_read_nics(const json_t *rdma, struct hardware *hardware)
{
    const json_t *ports[MOST_PORTS];
    struct kind kinds[MOST_PORTS];
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rdma) && count < MOST_PORTS; i++) {
        const json_t *port = json_array_get(rdma, i);
        if (json_is_object(port) && !json_object_get(port, "twin")) {
            kinds[count] = hardware_kind(port);
            ports[count++] = port;
        }
    }
    size_t best = hardware_choose(ports, kinds, count);
    for (size_t i = 0; i < count && hardware->nic_count < HARDWARE_MOST_NICS; i++) {
        if (!hardware_same_kind(&kinds[i], &kinds[best]))
            continue;
        struct hardware_nic *nic = &hardware->nics[hardware->nic_count++];
        *nic = (struct hardware_nic){
            message_text(ports[i], "name"), (int)message_int(ports[i], "port"),
            hardware_is_active(ports[i]), hardware_gbps(ports[i]), ports[i]};
        hardware->active_nics += nic->active;
        hardware->best_gbps = MAX(hardware->best_gbps, nic->gbps);
        hardware->total_gbps += nic->gbps;
        hardware->layer = kinds[i].layer;
    }
}

void hardware_read(const struct record_host *host, struct hardware *hardware)
{
    *hardware =
        (struct hardware){.known = json_is_object(host->facts), .gpu_model = "", .layer = ""};
    size_t i;
    const json_t *gpu;
    json_array_foreach (json_object_get(host->facts, "gpus"), i, gpu) {
        if (*message_text(gpu, "name") && hardware->gpus++ == 0)
            hardware->gpu_model = message_text(gpu, "name");
    }
    hardware_read_nics(json_object_get(host->facts, "rdma"), hardware);
}

static int hardware_link_number(const json_t *device, const char *key)
{
    int64_t number = message_int(json_object_get(device, "pcie"), key);
    return number > 0 && number <= MOST_LANES ? (int)number : 0;
}

/* Without the slot's limit nothing is known, since a slot may well be narrower than its card. */
static int hardware_link_best(const json_t *device, const char *own_key, const char *slot_key)
{
    int own = hardware_link_number(device, own_key), slot = hardware_link_number(device, slot_key);
    return own ? MIN(own, slot) : slot;
}

struct hardware_link hardware_link(const json_t *device)
{
    return (struct hardware_link){hardware_link_number(device, "gen"),
                                  hardware_link_number(device, "width"),
                                  hardware_link_best(device, "max_gen", "slot_gen"),
                                  hardware_link_best(device, "max_width", "slot_width")};
}

bool hardware_is_superchip(const char *gpu_model)
{
    return text_starts(gpu_model, "NVIDIA GH") || text_starts(gpu_model, "NVIDIA GB") ||
           text_starts(gpu_model, "GH200");
}

struct hardware_version hardware_nccl_version(int64_t code)
{
    struct hardware_version version = {""};
    int major = code < 10000 ? 1000 : 10000; /* the coding changed with 2.9 */
    if (code > 0)
        snprintf(version.text, sizeof(version.text), "%lld.%d.%d", (long long)(code / major),
                 (int)(code % major / 100), (int)(code % 100));
    return version;
}

struct hardware_version hardware_cuda_version(int64_t code)
{
    struct hardware_version version = {""};
    if (code > 0)
        snprintf(version.text, sizeof(version.text), "%lld.%d", (long long)(code / 1000),
                 (int)(code % 1000 / 10));
    return version;
}
