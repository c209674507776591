/* The hardware that is signed for. */
#pragma once

#include "coord/html/exhibit.h"

/* How many there are of each model and firmware, and where. */
void inventory_print_kinds(FILE *out, const struct exhibit *exhibit);

/* Each host's UUIDs, GUIDs and serial numbers, once for all the records that agree on them. */
void inventory_print_serials(FILE *out, const struct exhibit *exhibits, size_t count);
