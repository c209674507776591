/* What HCCL can do on each family of Ascend chips. */
#pragma once

#include "bench/backend.h"

enum chip { CHIP_310P, CHIP_910, CHIP_A2, CHIP_A3, CHIP_950 };

/* From aclrtGetSocName. An unknown chip is taken for the newest: HCCL refuses what it lacks. */
enum chip chip_find(const char *soc_name);

/* Sets the device's types, ops, collectives and gaps. Comes after cann_load. */
void chip_list_abilities(enum chip chip, struct backend_device *device);
