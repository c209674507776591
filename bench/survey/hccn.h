/* Each NPU has a RoCE port of its own, which the host's kernel does not see. The driver's hccn_tool
 * does. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Adds "link", "health", "gbps" or "error" to each of the NPUs, which have their "id". Each of
 * three questions takes `patience` nanoseconds at most. Nothing is added where hccn_tool is not
 * installed. */
void hccn_survey(const char *root, json_t *npus, int64_t patience);
