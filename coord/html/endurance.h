/* A soak: busbw over time with its dips, and what became of each size. */
#pragma once

#include "coord/html/exhibit.h"

void endurance_print(FILE *out, const struct exhibit *exhibit);
