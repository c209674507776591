/* busbw and latency against size: a pair of charts for each collective, in which the sweeps of all
 * the records overlay. The lines are the curves that are graded (coord/judge/curve.h). */
#pragma once

#include "coord/html/exhibit.h"

void speed_print(FILE *out, const struct exhibit *exhibits, size_t count);
