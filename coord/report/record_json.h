/* The record as format 1. Keys may be added, but never renamed or retyped. */
#pragma once

#include "coord/record.h"

json_t *record_json(const struct record *record);

/* The command as typed, as an array. */
json_t *record_json_command(const struct job *job);
