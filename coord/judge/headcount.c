#include "coord/judge/headcount.h"

#include <string.h>

#include "proto/message.h"

struct headcount headcount_new(void)
{
    return (struct headcount){base_or_exit(json_object())};
}

void headcount_free(struct headcount *headcount)
{
    json_decref(headcount->topics);
}

void headcount_add(struct headcount *headcount, const char *topic, const char *value)
{
    if (!*value)
        return;
    if (!json_object_get(headcount->topics, topic))
        json_object_set_new_nocheck(headcount->topics, topic, json_pack("{s:{}}", "counts"));
    json_t *entry = json_object_get(headcount->topics, topic);
    int64_t count = headcount_count(headcount, topic, value) + 1;
    const char *usual = headcount_usual(headcount, topic);
    int64_t lead = count - headcount_count(headcount, topic, usual);
    if (lead > 0 || (lead == 0 && strverscmp(value, usual) > 0))
        json_object_set_new(entry, "usual", json_string_nocheck(value));
    if (strverscmp(value, headcount_highest(headcount, topic)) > 0)
        json_object_set_new(entry, "highest", json_string_nocheck(value));
    json_object_set_new_nocheck(json_object_get(entry, "counts"), value, json_integer(count));
    json_object_set_new(entry, "total", json_integer(headcount_total(headcount, topic) + 1));
}

const char *headcount_usual(const struct headcount *headcount, const char *topic)
{
    return message_text(json_object_get(headcount->topics, topic), "usual");
}

const char *headcount_highest(const struct headcount *headcount, const char *topic)
{
    return message_text(json_object_get(headcount->topics, topic), "highest");
}

int64_t headcount_count(const struct headcount *headcount, const char *topic, const char *value)
{
    return message_int(json_object_get(json_object_get(headcount->topics, topic), "counts"), value);
}

int64_t headcount_total(const struct headcount *headcount, const char *topic)
{
    return message_int(json_object_get(headcount->topics, topic), "total");
}
