#include "bench/survey/rdma.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/survey/identity.h"
#include "bench/survey/pci.h"
#include "proto/message.h"
#include "proto/text.h"

/* A RoCE table has 255 entries and is filled from the start, but for holes left by old addresses.
 */
enum { GIDS_READ = 16, GIDS_KEPT = 6, VENDOR_AMAZON = 0x1d0f };

#define NO_GUID "0000:0000:0000:0000"

/* The kernel's enum ib_port_state. A port that defers errors is still active. */
static const char *const states[] = {"", "down", "init", "armed", "active", "active"};

struct inventory {
    const char *root;
    const json_t *gpus;
    json_t *ports;
    json_t *cables; /* the name of the first device seen on each */
};

void rdma_each_port(const char *root, void (*visit)(const struct rdma_port *port, void *context),
                    void *context)
{
    struct sysfs_path class = sysfs_path("%s/sys/class/infiniband", root);
    json_t *names = sysfs_list(class.text, "."), *name, *number;
    size_t i, j;
    json_array_foreach (names, i, name) {
        struct sysfs_path device = sysfs_path("%s/%s", class.text, json_string_value(name));
        json_t *parents = sysfs_list(device.text, "device/physfn/infiniband");
        json_t *numbers = json_array_size(parents) ? NULL : sysfs_list(device.text, "ports");
        json_array_foreach (numbers, j, number) {
            struct sysfs_path folder =
                sysfs_path("%s/ports/%s", device.text, json_string_value(number));
            int64_t value;
            if (text_to_int(json_string_value(number), 0, INT_MAX, &value))
                visit(&(struct rdma_port){json_string_value(name), value, device.text, folder.text},
                      context);
        }
        json_decref(numbers);
        json_decref(parents);
    }
    json_decref(names);
}

static const char *rdma_state(const struct rdma_port *port)
{
    uint64_t state = sysfs_number(port->folder, "state");
    return state < ARRAY_LEN(states) ? states[state] : "";
}

/* RoCE names it beside the GID. IP over InfiniBand only hangs from the same PCI function. */
struct sysfs_value rdma_netdev(const struct rdma_port *port)
{
    struct sysfs_value netdev = sysfs_read(port->folder, "gid_attrs/ndevs/0");
    json_t *names = *netdev.text ? NULL : sysfs_list(port->device, "device/net");
    for (size_t i = 0; i < json_array_size(names) && !*netdev.text; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (sysfs_number(port->device, sysfs_path("device/net/%s/dev_port", name).text) ==
            port->number - 1)
            snprintf(netdev.text, sizeof(netdev.text), "%s", name);
    }
    json_decref(names);
    return netdev;
}

static json_t *rdma_gids(const struct rdma_port *port, bool is_roce)
{
    json_t *gids = json_array();
    for (int i = 0; i < (is_roce ? GIDS_READ : 1) && json_array_size(gids) < GIDS_KEPT; i++) {
        struct sysfs_value gid = sysfs_read(port->folder, sysfs_path("gids/%d", i).text);
        struct sysfs_value type = {""};
        if (!*gid.text || text_ends(gid.text, NO_GUID))
            continue;
        if (is_roce)
            type = sysfs_read(port->folder, sysfs_path("gid_attrs/types/%d", i).text);
        struct in6_addr address;
        if (inet_pton(AF_INET6, gid.text, &address) == 1)
            inet_ntop(AF_INET6, &address, gid.text, sizeof(gid.text));
        /* The types are "IB/RoCE v1" and "RoCE v2". */
        json_array_append_new(
            gids,
            message_string(sysfs_path("%d %s%s", i, gid.text, strrchr(type.text, ' ') ?: "").text));
    }
    return gids;
}

/* A card with two PCIe links shows each cable twice: with the same system image GUID and function
 * number, on different buses. The numbers of virtual functions say nothing about cables. */
static void rdma_find_twin(struct inventory *inventory, const struct rdma_port *port,
                           const char *pci, json_t *facts)
{
    struct sysfs_value card = sysfs_read(port->device, "sys_image_guid");
    if (!*card.text || strcmp(card.text, NO_GUID) == 0 || sysfs_has(pci, "physfn"))
        return;
    struct sysfs_path cable = sysfs_path("%s%s:%d", card.text, strrchr(pci, '.'), port->number);
    json_t *first = json_object_get(inventory->cables, cable.text);
    if (first)
        json_object_set(facts, "twin", first);
    else
        json_object_set(inventory->cables, cable.text, json_object_get(facts, "name"));
}

static void rdma_read_pci(struct inventory *inventory, const struct rdma_port *port, json_t *facts)
{
    struct sysfs_path pci = sysfs_follow(port->device, "device");
    if (!pci_is_device(pci.text))
        return;
    int vendor = (int)sysfs_number(pci.text, "vendor"), model = sysfs_number(pci.text, "device");
    sysfs_set_text(facts, "bus", basename(pci.text));
    if (vendor >= 0 && model >= 0)
        sysfs_set_text(facts, "model", sysfs_path("%04x:%04x", vendor, model).text);
    if (vendor == VENDOR_AMAZON)
        sysfs_set_text(facts, "layer", "EFA");
    json_t *link = json_object();
    pci_read_link(pci.text, link);
    json_object_set_new(facts, "pcie", link);
    if (pci_is_near(pci.text, inventory->gpus))
        json_object_set_new(facts, "near_gpu", json_true());
    rdma_find_twin(inventory, port, pci.text, facts);
}

/* A container sees every adapter in sysfs, but can use only those that it has a file for. */
static bool rdma_is_forbidden(const char *root, const struct rdma_port *port)
{
    json_t *names = sysfs_list(port->device, "device/infiniband_verbs");
    const char *file = json_string_value(json_array_get(names, 0));
    bool forbidden =
        file && access(sysfs_path("%s/dev/infiniband/%s", root, file).text, R_OK | W_OK) != 0;
    json_decref(names);
    return forbidden;
}

static void rdma_add_port(const struct rdma_port *port, void *context)
{
    struct inventory *inventory = context;
    json_t *facts =
        json_pack("{s:o, s:i}", "name", message_string(port->name), "port", port->number);
    sysfs_set_text(facts, "state", rdma_state(port));
    double gbps = strtod(sysfs_read(port->folder, "rate").text, NULL); /* "400 Gb/sec (4X NDR)" */
    if (gbps > 0 && gbps < INT_MAX)
        json_object_set_new(facts, "gbps",
                            gbps == (int)gbps ? json_integer((int)gbps) : json_real(gbps));
    sysfs_set_text(facts, "layer", sysfs_read(port->folder, "link_layer").text);
    sysfs_set_text(facts, "guid", sysfs_read(port->device, "node_guid").text);
    sysfs_set_text(facts, "firmware", sysfs_read(port->device, "fw_ver").text);
    sysfs_set_text(facts, "board_id", sysfs_read(port->device, "board_id").text);
    if (strcmp(message_text(facts, "guid"), NO_GUID) != 0)
        identity_add_adapter(inventory->root, message_text(facts, "guid"), facts);
    sysfs_set_text(facts, "netdev", rdma_netdev(port).text);
    rdma_read_pci(inventory, port, facts);
    json_object_set_new(facts, "gids",
                        rdma_gids(port, strcmp(message_text(facts, "layer"), "Ethernet") == 0));
    if (rdma_is_forbidden(inventory->root, port))
        json_object_set_new(facts, "no_access", json_true());
    json_array_append_new(inventory->ports, facts);
}

json_t *rdma_survey(const char *root, const json_t *gpus)
{
    struct inventory inventory = {root, gpus, base_or_exit(json_array()), json_object()};
    rdma_each_port(root, rdma_add_port, &inventory);
    json_decref(inventory.cables);
    return inventory.ports;
}
