/* The last word on each host of a check, however the check ended. */
#pragma once

#include "coord/record.h"

/* Gives every host a reason, and fails the record if any is bad or unknown. */
void health_judge(struct record *record);
