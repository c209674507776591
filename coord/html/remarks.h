/* What the judges had to say: the error that ended a run, the findings, and the grade's reasons. */
#pragma once

#include "coord/html/exhibit.h"

void remarks_print(FILE *out, const struct exhibit *exhibit);
