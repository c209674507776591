/* Typed reading of a JSON document from elsewhere. A member that is missing or null takes the
 * default. One of the wrong type or out of range does too, and the first such is kept as the error,
 * with its path: so a reader goes on to its end, and has only valid values meanwhile. */
#pragma once

#include <jansson.h>
#include <time.h>

#include "proto/error.h"

/* A place in the document. It must not outlive its parent. */
struct member {
    json_t *json; /* NULL if it is absent */
    const struct member *parent;
    const char *key; /* NULL in an array */
    size_t index;
    struct error *err; /* whose text starts empty */
};

/* `key` may be NULL, for the member itself. */
void member_refuse(const struct member *parent, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
void member_require(const struct member *parent, const char *key);

struct member member_object(const struct member *parent, const char *key);
struct member member_array(const struct member *parent, const char *key);
struct member member_item(const struct member *array, size_t index);

/* Steps a zeroed item through the objects of an array, until there is an error. */
bool member_next(const struct member *array, struct member *item);

/* In these, a NULL key means the member itself. */
int64_t member_int(const struct member *parent, const char *key, int64_t least, int64_t most,
                   int64_t absent);
int member_count(const struct member *parent, const char *key, int absent); /* 0 to INT_MAX */
int64_t member_amount(const struct member *parent, const char *key, int64_t absent); /* from 0 */
double member_real(const struct member *parent, const char *key, double absent);     /* from 0 */
double member_signed(const struct member *parent, const char *key);
bool member_bool(const struct member *parent, const char *key, bool absent);
time_t member_moment(const struct member *parent, const char *key); /* 0 if absent or empty */

/* As it is in the document, which owns it; or NULL. */
const char *member_raw(const struct member *parent, const char *key);
/* The same, but it must be printable. */
const char *member_word(const struct member *parent, const char *key, const char *absent);
/* A printable copy, of `absent` if need be, or NULL. */
char *member_text(const struct member *parent, const char *key, const char *absent);
/* A new array of printable copies of an array's strings. */
json_t *member_texts(const struct member *parent, const char *key);

int member_choice(const struct member *parent, const char *key, const char *const *names, int count,
                  int absent);
/* `find` gives -1 for a name that it does not know. */
int member_find(const struct member *parent, const char *key, int (*find)(const char *name),
                int absent);
