/* A saved record's "comparison". */
#include <limits.h>

#include "coord/compare/comparison.h"
#include "coord/saved/unpack.h"

static struct comparison_pair unpack_comparison_pair(const struct member *parent, const char *key)
{
    struct member object = member_object(parent, key);
    return (struct comparison_pair){.is_known = object.json != NULL,
                                    .old_busbw = member_real(&object, "old_busbw", 0),
                                    .new_busbw = member_real(&object, "new_busbw", 0),
                                    .old_time = member_real(&object, "old_time", 0),
                                    .new_time = member_real(&object, "new_time", 0),
                                    .change = member_signed(&object, "change") / 100};
}

static void unpack_comparison_size(struct comparison_size *size, const struct member *object)
{
    size->size = member_amount(object, "size", 0);
    size->old_size = member_amount(object, "old_size", 0);
    size->counts = member_bool(object, "counts", false);
    size->regressed = member_bool(object, "regressed", false);
    for (enum place place = 0; place < PLACE_COUNT; place++)
        size->places[place] = unpack_comparison_pair(object, place_key(place));
    const char *const places[] = {place_key(OUT_OF_PLACE), place_key(IN_PLACE)};
    size->place = member_choice(object, "place", places, PLACE_COUNT, OUT_OF_PLACE);
    member_require(object, place_key(size->place));
}

static void unpack_comparison_curve(struct record *record, const struct member *object)
{
    struct comparison_curve *curve =
        APPEND(record->comparison->curves, record->comparison->curve_count);
    struct member sizes = member_array(object, "sizes");
    *curve =
        (struct comparison_curve){.sweep = member_count(object, "sweep", 0),
                                  .collective = unpack_sweeps_collective(object),
                                  .type = member_find(object, "type", datatype_find, UNKNOWN),
                                  .op = member_choice(object, "op", op_names, OP_NONE + 1, UNKNOWN),
                                  .root = (int)member_int(object, "root", -1, INT_MAX, -1),
                                  .old_ranks = member_count(object, "old_ranks", UNKNOWN),
                                  .new_ranks = member_count(object, "new_ranks", UNKNOWN)};
    for (struct member size = {0}; member_next(&sizes, &size);)
        unpack_comparison_size(APPEND(curve->sizes, curve->size_count), &size);
    if (curve->sweep >= record->sweep_count)
        member_refuse(object, "sweep", "is not one of the record's");
    if (!curve->size_count)
        member_refuse(object, "sizes", "is empty");
}

void unpack_comparison(struct unpack *unpack, const struct member *root)
{
    struct member object = member_object(root, "comparison");
    if (!object.json)
        return;
    struct comparison *comparison = unpack->record->comparison = xcalloc(1, sizeof(*comparison));
    struct member curves = member_array(&object, "curves");
    struct member stages = member_array(&object, "stages");
    struct member changes = member_array(&object, "changes");
    comparison->baseline = member_text(&object, "baseline", "");
    comparison->started = member_moment(&object, "started");
    comparison->tolerance = member_real(&object, "tolerance", 0) / 100;
    comparison->outcome = member_choice(&object, "outcome", comparison_outcome_names,
                                        COMPARISON_IMPOSSIBLE + 1, COMPARISON_IMPOSSIBLE);
    comparison->summary = member_text(&object, "summary", "");
    comparison->notes = member_texts(&object, "notes");
    for (struct member curve = {0}; member_next(&curves, &curve);)
        unpack_comparison_curve(unpack->record, &curve);
    for (struct member stage = {0}; member_next(&stages, &stage);)
        *APPEND(comparison->stages, comparison->stage_count) =
            (struct comparison_stage){.stage = member_word(&stage, "stage", ""),
                                      .collective = unpack_sweeps_collective(&stage),
                                      .host = unpack_hosts_find(unpack, &stage, "host"),
                                      .size = member_amount(&stage, "size", 0),
                                      .old_size = member_amount(&stage, "old_size", 0),
                                      .figures = unpack_comparison_pair(&stage, "figures"),
                                      .counts = member_bool(&stage, "counts", false),
                                      .regressed = member_bool(&stage, "regressed", false)};
    for (struct member change = {0}; member_next(&changes, &change);)
        *APPEND(comparison->changes, comparison->change_count) =
            (struct comparison_change){.what = member_text(&change, "what", ""),
                                       .before = member_text(&change, "before", ""),
                                       .after = member_text(&change, "after", ""),
                                       .hosts = unpack_hosts_list(unpack, &change)};
}
