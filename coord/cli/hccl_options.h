/* The options of hccl_test, which come after a _test name. The table is in option.h. */
#pragma once

#include "coord/cli/request.h"

/* Before the first is read: hccl_test's defaults, in place of those of nccl-tests. */
void hccl_options_begin(struct request *request);

/* Once all are read, and the variables are gathered. It serves --format hccl after any name too. */
int hccl_options_settle(struct request *request, struct error *err);

/* Follows or refuses the variables that hccl_test itself reads, in the job's or a host's. */
int hccl_options_take_variables(const struct request *request, json_t *env, struct error *err);
