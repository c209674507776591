/* The few figures that stand under a verdict. */
#pragma once

#include "coord/html/exhibit.h"

void tiles_print(FILE *out, const struct exhibit *exhibit);
