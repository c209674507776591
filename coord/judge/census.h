/* Counts what hosts have, to tell what is usual. A topic is any text, such as "driver of H100". */
#pragma once

#include <jansson.h>

#include "proto/base.h"

struct census {
    json_t *topics; /* {topic: {counts: {value: n}, total, usual, highest}} */
};

struct census census_new(void);
void census_free(struct census *census);

/* An empty value is not counted. */
void census_add(struct census *census, const char *topic, const char *value);

/* The commonest value, and the highest; "" if there is none. They last until the next census_add.
 * Values are ordered as versions are, which orders whole numbers too. Of two that are as common,
 * the higher is usual: hardware fails downwards. */
const char *census_usual(const struct census *census, const char *topic);
const char *census_highest(const struct census *census, const char *topic);

int64_t census_count(const struct census *census, const char *topic, const char *value);
int64_t census_total(const struct census *census, const char *topic);
