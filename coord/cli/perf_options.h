/* The options of nccl-tests, which come after the collective. The table is in option.h. */
#pragma once

#include "coord/cli/request.h"

/* Once all are read: refuses those that contradict each other, and like nccl-tests turns off,
 * with a warning, those that cannot work together. */
int perf_options_settle(struct request *request, struct error *err);
