/* A record against its baseline: the outcome, the change size by size, and what else differs. */
#pragma once

#include "coord/html/exhibit.h"

void changes_print(FILE *out, const struct exhibit *exhibit);
