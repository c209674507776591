/* The RDMA ports in /sys/class/infiniband. */
#pragma once

#include "bench/survey/sysfs.h"

struct rdma_port {
    const char *name;
    int number;
    const char *device, *folder; /* the paths of the RDMA device and of the port */
};

/* Visits each port in order of name. Virtual functions are passed over where their physical
 * function is there to speak for the cable. */
void rdma_each_port(const char *root, void (*visit)(const struct rdma_port *port, void *context),
                    void *context);

struct sysfs_value rdma_netdev(const struct rdma_port *port);

/* The "rdma" fact. `gpus` is from pci_find_gpus. */
NEVER_NULL json_t *rdma_survey(const char *root, const json_t *gpus);
