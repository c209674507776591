/* Hosts, put together by something that they share: a version, or a reason. */
#pragma once

#include "coord/record.h"

/* In the order in which they were first seen. Start with all zero. */
struct roll {
    struct roll_entry {
        char *text;
        struct host_list hosts;
    } * entries;
    size_t count;
    json_t *places;
};

/* An empty text is not entered. */
void roll_add(struct roll *roll, const char *text, int host);
void roll_free(struct roll *roll);
