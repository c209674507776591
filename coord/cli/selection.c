/* all_reduce, all_reduce_perf and /any/path/all_reduce_perf name the same collective. */
#include "coord/cli/selection.h"

#include <stdlib.h>
#include <string.h>

#include "coord/cli/word.h"
#include "proto/text.h"

struct stem {
    char text[64];
    bool is_perf;
};

static struct stem stem_of(const char *path)
{
    static const char *const suffixes[] = {"_perf", "_perf_mpi"};
    struct stem stem = {0};
    snprintf(stem.text, sizeof(stem.text), "%s", basename(path));
    for (size_t i = 0; i < ARRAY_LEN(suffixes) && !stem.is_perf; i++) {
        stem.is_perf = text_ends(stem.text, suffixes[i]);
        if (stem.is_perf)
            stem.text[strlen(stem.text) - strlen(suffixes[i])] = '\0';
    }
    return stem;
}

bool selection_is_perf(const char *path)
{
    struct stem stem = stem_of(path);
    return stem.is_perf && collective_find(stem.text) >= 0;
}

static int refuse(const char *path, const struct stem *stem, struct error *err)
{
    if (strcmp(stem->text, "hostname") == 0)
        return error_set(err, "Muster runs no programs, so not hostname. `muster hosts -H HOSTS` "
                              "shows which hosts answer and what they have; `muster --dry-run ... "
                              "all_reduce` shows where the ranks would go");
    struct word_guess guess = {.typed = stem->text};
    for (int i = 0; i < COLLECTIVE_COUNT; i++)
        word_guess_among(&guess, collectives[i].name);
    if (guess.best[0])
        return error_set(err, "unknown collective '%.200s' (did you mean %s?)", path, guess.best);
    return error_set(err,
                     "'%.200s' is not a collective. Muster runs no programs, scripts or "
                     "wrappers, only its own collectives, such as all_reduce (see muster "
                     "--help)",
                     path);
}

static int add(struct job *job, const char *path, struct error *err)
{
    struct stem stem = stem_of(path);
    int collective = collective_find(stem.text);
    if (strcmp(path, "all") == 0)
        return error_set(err, "'all' cannot be listed with other collectives");
    if (collective < 0)
        return refuse(path, &stem, err);
    for (size_t i = 0; i < job->collective_count; i++)
        if ((int)job->collectives[i] == collective)
            return error_set(err, "%s is listed twice (-N repeats a sweep)", stem.text);
    job->collectives[job->collective_count++] = collective;
    job->cpu_fallback &= !stem.is_perf;
    return 0;
}

int selection_parse(struct job *job, const char *word, struct error *err)
{
    if (strcmp(word, "all") == 0) {
        job->all_collectives = true;
        for (int i = 0; i < COLLECTIVE_COUNT; i++)
            job->collectives[job->collective_count++] = i;
        return 0;
    }
    char *copy = xstrdup(word), *rest = copy;
    int result = 0;
    while (rest && result == 0)
        result = add(job, strsep(&rest, ","), err);
    free(copy);
    return result;
}
