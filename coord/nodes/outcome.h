/* Why a job ended as it did, in one line for the logs of the nodes that print no table. */
#pragma once

#include "coord/record.h"

/* `why`, if not NULL, stands in for the record. `absence` names the nodes that never came, or is
 * NULL. The caller frees the line. */
NEVER_NULL char *outcome_describe(const struct record *record, int code, const char *why,
                                  const char *absence);
