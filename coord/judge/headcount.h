/* Counts what hosts have, to tell what is usual. A topic is any text, such as "driver of H100". */
#pragma once

#include <jansson.h>

#include "proto/base.h"

struct headcount {
    json_t *topics; /* {topic: {counts: {value: n}, total, usual, highest}} */
};

struct headcount headcount_new(void);
void headcount_free(struct headcount *headcount);

/* An empty value is not counted. */
void headcount_add(struct headcount *headcount, const char *topic, const char *value);

/* The commonest value, and the highest; "" if there is none. They last until the next
 * headcount_add. Values are ordered as versions are, which orders whole numbers too. Of two that
 * are as common, the higher is usual: hardware fails downwards. */
const char *headcount_usual(const struct headcount *headcount, const char *topic);
const char *headcount_highest(const struct headcount *headcount, const char *topic);

int64_t headcount_count(const struct headcount *headcount, const char *topic, const char *value);
int64_t headcount_total(const struct headcount *headcount, const char *topic);
