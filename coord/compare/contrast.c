#include "coord/compare/contrast.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "proto/message.h"

/* A log can hold thousands of runs. The curves and the summary still cover them all. */
#define MOST_NOTES 20
#define MOST_FINDINGS 2000

void contrast_note(struct contrast *contrast, char *text)
{
    json_t *notes = contrast->comparison->notes;
    size_t count = json_array_size(notes);
    bool is_new = count <= MOST_NOTES;
    for (size_t i = 0; i < count && is_new; i++)
        is_new = strcmp(json_string_value(json_array_get(notes, i)), text) != 0;
    if (is_new)
        json_array_append_new(notes, json_string(count < MOST_NOTES ? text : "and more"));
    free(text);
}

void contrast_keep(char **reason, char *text)
{
    if (*reason)
        free(text);
    else
        *reason = text;
}

void contrast_regress(struct contrast *contrast, const struct host_list *hosts, char *message)
{
    const char *fix = contrast->comparison->change_count
                          ? "look first at what else changed since the baseline"
                      : contrast->new->job->play == PLAY_CHECK
                          ? "look at the links, switches and load that these hosts have now"
                          : "muster check finds slow hosts, and muster hosts degraded links";
    if (!contrast->regression || contrast->new->finding_count < MOST_FINDINGS)
        for (size_t i = 0; i < MAX(hosts->count, 1); i++)
            record_add_finding(contrast->new, "regression", SEVERITY_ERROR,
                               hosts->count ? hosts->indices[i] : UNKNOWN, message, NULL, fix);
    contrast_keep(&contrast->regression, message);
}

/* A table has what each host calls itself, up to the first dot. A record has the user's name. */
static char *contrast_short_name(const struct record_host *host)
{
    const char *name = host->agent_name && *host->agent_name ? host->agent_name : host->name;
    size_t length = isdigit((unsigned char)*name) ? strlen(name) : strcspn(name, ".");
    return xasprintf("%.*s", (int)length, name);
}

static void contrast_match_by(struct contrast *contrast, bool is_short, bool *is_taken)
{
    json_t *index = json_object();
    for (size_t i = 0; i < contrast->old->job->host_count; i++) {
        const struct record_host *host = &contrast->old->hosts[i];
        char *name = is_short ? contrast_short_name(host) : xstrdup(host->name);
        bool is_shared = json_object_get(index, name);
        json_object_set_new(index, name, is_shared ? json_null() : json_integer((json_int_t)i));
        free(name);
    }
    for (size_t i = 0; i < contrast->new->job->host_count; i++) {
        const struct record_host *host = &contrast->new->hosts[i];
        char *name = is_short ? contrast_short_name(host) : xstrdup(host->name);
        const json_t *found = json_object_get(index, name);
        int old = (int)json_integer_value(found);
        if (contrast->counterparts[i] == UNKNOWN && json_is_integer(found) && !is_taken[old]) {
            contrast->counterparts[i] = old;
            is_taken[old] = true;
        }
        free(name);
    }
    json_decref(index);
}

void contrast_match_hosts(struct contrast *contrast)
{
    size_t count = contrast->new->job->host_count;
    bool *is_taken = xcalloc(contrast->old->job->host_count + 1, sizeof(*is_taken));
    contrast->counterparts = xcalloc(count + 1, sizeof(*contrast->counterparts));
    for (size_t i = 0; i < count; i++)
        contrast->counterparts[i] = UNKNOWN;
    contrast_match_by(contrast, false, is_taken);
    if (contrast->old->job->input_count || contrast->new->job->input_count)
        contrast_match_by(contrast, true, is_taken);
    free(is_taken);
}

const char **contrast_models(const struct record *record)
{
    const char **models = xcalloc(record->job->host_count + 1, sizeof(*models));
    for (size_t i = record->rank_count; i-- > 0;)
        if (record->ranks[i].name && *record->ranks[i].name)
            models[record->ranks[i].host] = record->ranks[i].name;
    return models;
}
