/* The pairs of a check, host against host. Its cost follows the pairs that were measured, not the
 * square of the hosts. */
#pragma once

#include "coord/html/exhibit.h"

void heatmap_print(FILE *out, const struct exhibit *exhibit);
