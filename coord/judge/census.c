#include "coord/judge/census.h"

#include <string.h>

#include "proto/message.h"

struct census census_new(void)
{
    return (struct census){base_or_exit(json_object())};
}

void census_free(struct census *census)
{
    json_decref(census->topics);
}

void census_add(struct census *census, const char *topic, const char *value)
{
    if (!*value)
        return;
    if (!json_object_get(census->topics, topic))
        json_object_set_new_nocheck(census->topics, topic, json_pack("{s:{}}", "counts"));
    json_t *entry = json_object_get(census->topics, topic);
    int64_t count = census_count(census, topic, value) + 1;
    const char *usual = census_usual(census, topic);
    int64_t lead = count - census_count(census, topic, usual);
    if (lead > 0 || (lead == 0 && strverscmp(value, usual) > 0))
        json_object_set_new(entry, "usual", json_string_nocheck(value));
    if (strverscmp(value, census_highest(census, topic)) > 0)
        json_object_set_new(entry, "highest", json_string_nocheck(value));
    json_object_set_new_nocheck(json_object_get(entry, "counts"), value, json_integer(count));
    json_object_set_new(entry, "total", json_integer(census_total(census, topic) + 1));
}

const char *census_usual(const struct census *census, const char *topic)
{
    return message_text(json_object_get(census->topics, topic), "usual");
}

const char *census_highest(const struct census *census, const char *topic)
{
    return message_text(json_object_get(census->topics, topic), "highest");
}

int64_t census_count(const struct census *census, const char *topic, const char *value)
{
    return message_int(json_object_get(json_object_get(census->topics, topic), "counts"), value);
}

int64_t census_total(const struct census *census, const char *topic)
{
    return message_int(json_object_get(census->topics, topic), "total");
}
