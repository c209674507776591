/* A sweep's "soak" key, both ways. docs/burn-in.md lists the members. */
#include <limits.h>

#include "coord/report/record_json.h"
#include "coord/saved/member.h"
#include "coord/soak/timeline.h"

static json_t *soak_pack_size(const struct soak_size *size)
{
    json_t *spans = json_array(), *dips = json_array();
    for (size_t i = 0; i < size->span_count; i++) {
        const struct soak_span *span = &size->spans[i];
        json_array_append_new(spans, json_pack("{s:o, s:o, s:I, s:f, s:f, s:f}", "began",
                                               record_json_moment(span->began), "ended",
                                               record_json_moment(span->ended), "samples",
                                               (json_int_t)span->samples, "mean", span->mean,
                                               "least", span->least, "most", span->most));
    }
    for (size_t i = 0; i < size->dip_count; i++) {
        const struct soak_dip *dip = &size->dips[i];
        json_array_append_new(dips, json_pack("{s:o, s:o, s:I, s:I, s:f}", "began",
                                              record_json_moment(dip->began), "ended",
                                              record_json_moment(dip->ended), "first",
                                              (json_int_t)dip->first, "samples",
                                              (json_int_t)dip->samples, "busbw", dip->busbw));
    }
    const struct point *point = &size->point;
    return json_pack("{s:I, s:I, s:s, s:s, s:i, s:I, s:f, s:f, s:f, s:f, s:f, s:o, s:f, s:f, s:f, "
                     "s:I, s:o, s:o}",
                     "size", (json_int_t)point->size, "count", (json_int_t)point->count, "type",
                     datatypes[point->type].name, "op", op_names[point->op], "root", point->root,
                     "samples", (json_int_t)size->samples, "median", size->median, "p5", size->low,
                     "p95", size->high, "spread", size->spread, "worst", size->worst, "worst_at",
                     record_json_moment(size->worst_at), "first", size->first, "last", size->last,
                     "drift", size->drift, "dips_seen", (json_int_t)size->dips_seen, "dips", dips,
                     "timeline", spans);
}

json_t *soak_pack(const struct soak *soak)
{
    json_t *sizes = json_array();
    for (size_t i = 0; i < soak->size_count; i++)
        json_array_append_new(sizes, soak_pack_size(&soak->sizes[i]));
    return json_pack("{s:o}", "sizes", sizes);
}

static void soak_unpack_timeline(struct soak_size *size, const struct member *object)
{
    struct member spans = member_array(object, "timeline"), dips = member_array(object, "dips");
    for (struct member span = {0}; member_next(&spans, &span);)
        *APPEND(size->spans, size->span_count) =
            (struct soak_span){.began = member_moment(&span, "began"),
                               .ended = member_moment(&span, "ended"),
                               .samples = member_amount(&span, "samples", 1),
                               .mean = member_real(&span, "mean", 0),
                               .least = member_real(&span, "least", 0),
                               .most = member_real(&span, "most", 0)};
    for (struct member dip = {0}; member_next(&dips, &dip);)
        *APPEND(size->dips, size->dip_count) =
            (struct soak_dip){.began = member_moment(&dip, "began"),
                              .ended = member_moment(&dip, "ended"),
                              .first = member_amount(&dip, "first", 0),
                              .samples = member_amount(&dip, "samples", 1),
                              .busbw = member_real(&dip, "busbw", 0)};
    size->dips_seen = member_amount(object, "dips_seen", (int64_t)size->dip_count);
}

struct soak *soak_unpack(const struct member *object)
{
    if (!object->json)
        return NULL;
    struct soak *soak = xcalloc(1, sizeof(*soak));
    struct member sizes = member_array(object, "sizes");
    for (struct member item = {0}; member_next(&sizes, &item);) {
        struct soak_size *size = APPEND(soak->sizes, soak->size_count);
        member_require(&item, "size");
        member_require(&item, "median");
        *size = (struct soak_size){
            .point = {.type = member_find(&item, "type", datatype_find, TYPE_FLOAT),
                      .op = member_choice(&item, "op", op_names, OP_NONE + 1, OP_NONE),
                      .root = (int)member_int(&item, "root", -1, INT_MAX, -1),
                      .count = member_amount(&item, "count", 0),
                      .size = member_amount(&item, "size", 0)},
            .samples = member_amount(&item, "samples", 0),
            .median = member_real(&item, "median", 0),
            .low = member_real(&item, "p5", 0),
            .high = member_real(&item, "p95", 0),
            .spread = member_real(&item, "spread", 0),
            .worst = member_real(&item, "worst", 0),
            .worst_at = member_moment(&item, "worst_at"),
            .first = member_real(&item, "first", 0),
            .last = member_real(&item, "last", 0),
            .drift = member_signed(&item, "drift")};
        soak_unpack_timeline(size, &item);
        size->trend = timeline_trend(size);
    }
    return soak;
}
