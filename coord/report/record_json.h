/* The record as format 1. Keys may be added, but never renamed or retyped. */
#pragma once

#include "coord/record.h"

json_t *record_json(const struct record *record);

/* The command as typed, as an array. */
json_t *record_json_command(const struct job *job);

/* The release of Muster that made the record: "" if a saved one does not say. Printable. */
const char *record_json_version(const struct record *record);
