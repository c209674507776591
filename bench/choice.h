/* Which backend a worker loads. */
#pragma once

#include "bench/backend.h"

/* `name` is a backend's, or "auto": the accelerator, or with `cpu_fallback` the cpu backend on a
 * host that has no accelerator at all. */
const struct backend *choice_load(const char *name, bool cpu_fallback,
                                  struct backend_library *library, struct error *err);

/* Whether a folder laid out like /sys/bus/pci/devices holds a compute accelerator. */
bool choice_bus_has_accelerator(const char *devices);
