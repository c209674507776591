#include "coord/saved/member.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "proto/message.h"
#include "proto/text.h"

/* Far beyond any true figure, and small enough that sums of a few cannot overflow. */
#define MOST_AMOUNT (INT64_C(1) << 60)
#define MOST_REAL 1e18

static void member_print_path(FILE *out, const struct member *member)
{
    if (!member->parent)
        return;
    member_print_path(out, member->parent);
    if (member->key)
        fprintf(out, "%s%.80s", member->parent->parent ? "." : "", member->key);
    else
        fprintf(out, "[%zu]", member->index);
}

static struct member member_get(const struct member *parent, const char *key)
{
    if (!key)
        return *parent;
    json_t *json = json_object_get(parent->json, key);
    return (struct member){json_is_null(json) ? NULL : json, parent, key, 0, parent->err};
}

void member_refuse(const struct member *parent, const char *key, const char *format, ...)
{
    if (parent->err->text[0])
        return;
    struct member member = member_get(parent, key);
    struct text_builder builder;
    FILE *out = text_begin(&builder);
    member_print_path(out, &member);
    fputc(' ', out);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(out, format, arguments);
    va_end(arguments);
    char *text = text_end(&builder), *clean = text_clean(text);
    error_format(parent->err, "%s", clean);
    free(clean);
    free(text);
}

void member_require(const struct member *parent, const char *key)
{
    if (!member_get(parent, key).json)
        member_refuse(parent, key, "is missing");
}

static struct member member_typed(const struct member *parent, const char *key, json_type type,
                                  const char *name)
{
    struct member member = member_get(parent, key);
    if (member.json && json_typeof(member.json) != type) {
        member_refuse(parent, key, "must be %s", name);
        member.json = NULL;
    }
    return member;
}

struct member member_object(const struct member *parent, const char *key)
{
    return member_typed(parent, key, JSON_OBJECT, "an object");
}

struct member member_array(const struct member *parent, const char *key)
{
    return member_typed(parent, key, JSON_ARRAY, "an array");
}

struct member member_item(const struct member *array, size_t index)
{
    return (struct member){json_array_get(array->json, index), array, NULL, index, array->err};
}

bool member_next(const struct member *array, struct member *item)
{
    *item = member_item(array, item->parent ? item->index + 1 : 0);
    return member_object(item, NULL).json && !array->err->text[0];
}

/* Programs that hold every number as a double may write 1e+06 or 8.0 for an integer. */
int64_t member_int(const struct member *parent, const char *key, int64_t least, int64_t most,
                   int64_t absent)
{
    const json_t *json = member_get(parent, key).json;
    if (!json)
        return absent;
    double real = json_real_value(json);
    bool is_whole = json_is_real(json) && real == floor(real) && fabs(real) <= MOST_REAL;
    int64_t value = is_whole ? (int64_t)real : json_integer_value(json);
    if ((is_whole || json_is_integer(json)) && value >= least && value <= most)
        return value;
    member_refuse(parent, key, "must be a whole number from %lld to %lld", (long long)least,
                  (long long)most);
    return absent;
}

int member_count(const struct member *parent, const char *key, int absent)
{
    return (int)member_int(parent, key, 0, INT_MAX, absent);
}

int64_t member_amount(const struct member *parent, const char *key, int64_t absent)
{
    return member_int(parent, key, 0, MOST_AMOUNT, absent);
}

static double member_number(const struct member *parent, const char *key, double least,
                            double absent)
{
    const json_t *json = member_get(parent, key).json;
    double value = json_number_value(json);
    if (json_is_number(json) && value >= least && value <= MOST_REAL)
        return value;
    if (json)
        member_refuse(parent, key, "must be a number from %g to %g", least, MOST_REAL);
    return absent;
}

double member_real(const struct member *parent, const char *key, double absent)
{
    return member_number(parent, key, 0, absent);
}

double member_signed(const struct member *parent, const char *key)
{
    return member_number(parent, key, -MOST_REAL, 0);
}

bool member_bool(const struct member *parent, const char *key, bool absent)
{
    const json_t *json = member_get(parent, key).json;
    if (json && !json_is_boolean(json))
        member_refuse(parent, key, "must be true or false");
    return json_is_boolean(json) ? json_is_true(json) : absent;
}

time_t member_moment(const struct member *parent, const char *key)
{
    const char *text = member_raw(parent, key);
    if (!text || !*text)
        return 0;
    struct tm utc = {0};
    const char *end = strptime(text, "%Y-%m-%dT%H:%M:%S%z", &utc);
    long offset = utc.tm_gmtoff; /* timegm ignores it, and clears it */
    if (end && !*end && utc.tm_year >= 70 && utc.tm_year < 8000)
        return timegm(&utc) - offset;
    member_refuse(parent, key, "must be a time such as 2026-01-31T23:59:00Z");
    return 0;
}

const char *member_raw(const struct member *parent, const char *key)
{
    return json_string_value(member_typed(parent, key, JSON_STRING, "a string").json);
}

const char *member_word(const struct member *parent, const char *key, const char *absent)
{
    const char *word = member_raw(parent, key);
    for (const char *at = word; at && *at; at++) {
        if (*at < ' ' || *at > '~') {
            member_refuse(parent, key, "must be printable ASCII");
            return absent;
        }
    }
    return word ?: absent;
}

char *member_text(const struct member *parent, const char *key, const char *absent)
{
    const char *text = member_raw(parent, key) ?: absent;
    return text ? text_clean(text) : NULL;
}

json_t *member_texts(const struct member *parent, const char *key)
{
    struct member array = member_array(parent, key);
    json_t *texts = json_array();
    for (size_t i = 0; i < json_array_size(array.json); i++) {
        struct member item = member_item(&array, i);
        json_array_append_new(texts, message_string(member_raw(&item, NULL) ?: ""));
    }
    return texts;
}

static int member_refuse_name(const struct member *parent, const char *key, int absent)
{
    member_refuse(parent, key, "is \"%.80s\", which this release does not know",
                  member_raw(parent, key));
    return absent;
}

int member_choice(const struct member *parent, const char *key, const char *const *names, int count,
                  int absent)
{
    const char *name = member_raw(parent, key);
    for (int i = 0; name && i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return name ? member_refuse_name(parent, key, absent) : absent;
}

int member_find(const struct member *parent, const char *key, int (*find)(const char *name),
                int absent)
{
    const char *name = member_raw(parent, key);
    int found = name ? find(name) : absent;
    return name && found < 0 ? member_refuse_name(parent, key, absent) : found;
}
