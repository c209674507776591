/* What a signature vouches for: the command, dates, criteria, hosts and versions. */
#pragma once

#include "coord/html/exhibit.h"

void particulars_print(FILE *out, const struct exhibit *exhibit);
