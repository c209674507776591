/* The figures behind the charts' lines, as tables. */
#pragma once

#include "coord/html/exhibit.h"

void readings_print(FILE *out, const struct exhibit *exhibit);
