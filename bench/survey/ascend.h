/* An Ascend host's NPUs, driver and CANN. */
#pragma once

#include <jansson.h>

/* Adds "npus", "npus_on_bus", "cann" and "driver" to the facts, or nothing on another kind of host.
 */
void ascend_survey(const char *root, json_t *facts);
