/* A saved record's "sweeps". Totals are taken as saved, since they cover rows that were not kept,
 * and come from the rows only where they are missing. */
#include <limits.h>

#include "coord/report/job_json.h"
#include "coord/saved/unpack.h"
#include "coord/soak/soak.h"
#include "proto/limits.h"

enum collective unpack_sweeps_collective(const struct member *parent)
{
    member_require(parent, "collective");
    return member_find(parent, "collective", collective_find, ALL_REDUCE);
}

static struct figures unpack_sweeps_figures(const struct member *object)
{
    struct member each = member_object(object, "iterations");
    double time = member_real(object, "time", 0);
    double mean = member_real(&each, "avg", 0), stdev = member_real(&each, "stdev", 0);
    return (struct figures){.time = time,
                            .time_min = member_real(object, "time_min", time),
                            .time_avg = member_real(object, "time_avg", time),
                            .time_max = member_real(object, "time_max", time),
                            .cputime = member_real(object, "cputime", 0),
                            .algbw = member_real(object, "algbw", 0),
                            .busbw = member_real(object, "busbw", 0),
                            .wrong = member_amount(object, "wrong", UNKNOWN),
                            .iterations = {.min = member_real(&each, "min", 0),
                                           .max = member_real(&each, "max", 0),
                                           .avg = mean,
                                           .p50 = member_real(&each, "p50", 0),
                                           .p95 = member_real(&each, "p95", 0),
                                           .p99 = member_real(&each, "p99", 0),
                                           .stdev = stdev,
                                           .cv_percent = mean > 1e-9 ? stdev / mean * 100 : 0}};
}

static void unpack_sweeps_row(struct sweep *sweep, const struct member *object)
{
    struct row *row = APPEND(sweep->rows, sweep->row_count);
    member_require(object, "size");
    row->point = (struct point){
        .type = member_find(object, "type", datatype_find, TYPE_FLOAT),
        .op = member_choice(object, "op", op_names, OP_NONE + 1,
                            collectives[sweep->collective].reduces ? OP_SUM : OP_NONE),
        .root = (int)member_int(object, "root", -1, INT_MAX, -1),
        .count = member_amount(object, "count", 0),
        .asked = member_amount(object, "data_size", 0),
        .size = member_amount(object, "size", 0)};
    row->ended = member_moment(object, "ended");
    sweep->reading.lacks_type |= !member_raw(object, "type");

    bool lacks[PLACE_COUNT];
    for (enum place place = 0; place < PLACE_COUNT; place++) {
        struct member figures = member_object(object, place_key(place));
        row->places[place] = unpack_sweeps_figures(&figures);
        lacks[place] = !json_object_size(figures.json);
    }
    if (lacks[OUT_OF_PLACE] && lacks[IN_PLACE])
        member_refuse(object, NULL, "has no figures");
    for (enum place place = 0; place < PLACE_COUNT; place++) {
        if (!lacks[place])
            continue;
        row->places[place] = row->places[!place];
        row->places[place].wrong = MIN(row->places[place].wrong, 0);
        sweep->reading.lacks_place[place] = true;
    }
}

static void unpack_sweeps_totals(struct sweep *sweep, const struct member *object)
{
    int64_t wrong = UNKNOWN, failed = 0;
    for (size_t i = 0; i < sweep->row_count; i++) {
        sweep->max_bytes = MAX(sweep->max_bytes, sweep->rows[i].point.size);
        for (enum place place = 0; place < PLACE_COUNT; place++) {
            const struct figures *figures = &sweep->rows[i].places[place];
            sweep->busbw_sum += figures->busbw;
            sweep->max_busbw = MAX(sweep->max_busbw, figures->busbw);
            if (figures->wrong != UNKNOWN)
                wrong = MIN(MAX(wrong, 0) + figures->wrong, INT64_MAX / 2);
            failed += figures->wrong > 0;
        }
    }
    sweep->rows_measured = (int64_t)sweep->row_count;
    double average = member_real(object, "avg_busbw", record_avg_busbw(sweep));
    sweep->rows_measured += member_amount(object, "rows_omitted", 0);
    sweep->busbw_sum = average * (double)(sweep->rows_measured * PLACE_COUNT);
    sweep->max_busbw = member_real(object, "max_busbw", sweep->max_busbw);
    sweep->max_bytes = member_amount(object, "max_bytes", (int64_t)sweep->max_bytes);
    int64_t saved = member_amount(object, "wrong", UNKNOWN);
    sweep->wrong = MAX(saved, wrong);
    sweep->failed_checks = member_amount(object, "failed_checks", MAX(failed, sweep->wrong > 0));
}

static void unpack_sweeps_origin(struct unpack *unpack, struct origin *origin,
                                 const struct member *sweep)
{
    struct member object = member_object(sweep, "origin");
    origin->source = member_text(&object, "source", unpack->name);
    origin->notes = member_texts(&object, "notes");
    origin->host = unpack_hosts_find(unpack, &object, "host");
    origin->gpu = origin->host == UNKNOWN ? NULL : member_text(&object, "gpu", NULL);
    origin->stated = json_incref(member_object(&object, "stated").json);
}

static void unpack_sweeps_one(struct unpack *unpack, const struct member *object)
{
    struct record *record = unpack->record;
    const struct job *job = unpack->job;
    struct sweep *sweep = APPEND(record->sweeps, record->sweep_count);
    struct member rows = member_array(object, "rows"), memory = member_object(object, "memory");
    sweep->collective = unpack_sweeps_collective(object);
    int most_ranks = sweep->collective == ALLTOALLV ? job->traffic.matrix_ranks : 0;
    sweep->ranks = (int)member_int(object, "ranks", 1, most_ranks ?: LIMIT_RANKS, UNKNOWN);
    sweep->groups = (int)member_int(object, "groups", 0, LIMIT_RANKS, 1);
    sweep->hosts = (int)member_int(object, "hosts", 0, LIMIT_HOSTS, UNKNOWN);
    sweep->average =
        member_choice(object, "average", job_json_averages, AVERAGE_ROOT + 1, job->average);
    sweep->complete = member_bool(object, "complete", record->status <= STATUS_FAILED);
    sweep->init_bytes = member_int(&memory, "init", INT64_MIN / 4, INT64_MAX / 4, 0);
    sweep->buffer_bytes = member_int(&memory, "buffers", INT64_MIN / 4, INT64_MAX / 4, 0);
    sweep->collective_bytes = member_int(&memory, "collective", INT64_MIN / 4, INT64_MAX / 4, 0);
    for (struct member row = {0}; member_next(&rows, &row);)
        unpack_sweeps_row(sweep, &row);
    unpack_sweeps_totals(sweep, object);
    if (job->input_count)
        unpack_sweeps_origin(unpack, &sweep->reading, object);

    struct member soak = member_object(object, "soak");
    sweep->soak = soak_unpack(&soak);
}

void unpack_sweeps(struct unpack *unpack, const struct member *root)
{
    struct member sweeps = member_array(root, "sweeps");
    for (struct member sweep = {0}; member_next(&sweeps, &sweep);)
        unpack_sweeps_one(unpack, &sweep);
}
