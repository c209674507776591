/* Which machines and parts the page is about, by the numbers that outlast a host's name. */
#pragma once

#include "coord/html/exhibit.h"

void inventory_print(FILE *out, const struct exhibit *exhibit);
