/* No host says which of its NICs are for compute. They are taken to be those that share a PCIe
 * switch with a GPU, if any active one does, and among those the kind with the most capacity. The
 * rate is no part of a kind, so that a port which has come up slow still counts. */
#include "coord/judge/hardware.h"

#include <string.h>

#include "proto/message.h"

/* Bounds the work that a host's facts can cause. */
#define MOST_PORTS 128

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
