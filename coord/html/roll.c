#include "coord/html/roll.h"

#include <stdlib.h>

#include "proto/text.h"

void roll_add(struct roll *roll, const char *text, int host)
{
    if (!*text)
        return;
    char *clean = text_clean(text);
    roll->places = roll->places ?: json_object();
    const json_t *known = json_object_get(roll->places, clean);
    size_t place = known ? (size_t)json_integer_value(known) : roll->count;
    if (known) {
        free(clean);
    } else {
        json_object_set_new(roll->places, clean, json_integer((json_int_t)place));
        APPEND(roll->entries, roll->count)->text = clean;
    }
    record_list_host(&roll->entries[place].hosts, host);
}

void roll_free(struct roll *roll)
{
    for (size_t i = 0; i < roll->count; i++) {
        free(roll->entries[i].text);
        free(roll->entries[i].hosts.indices);
    }
    free(roll->entries);
    json_decref(roll->places);
}
