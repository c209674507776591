/* A saved record's "command" and "job". What an earlier release did not write takes its default. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "coord/report/job_json.h"
#include "coord/saved/unpack.h"
#include "proto/limits.h"
#include "proto/text.h"

json_t *unpack_job_env(const struct member *parent)
{
    struct member env = member_object(parent, "env");
    const char *name;
    json_t *value;
    json_object_foreach (env.json, name, value)
        if (!json_is_string(value))
            member_refuse(&env, name, "must be a string");
    return json_incref(env.json);
}

static char **unpack_job_words(const struct member *parent, const char *key, size_t *count)
{
    struct member array = member_array(parent, key);
    *count = json_array_size(array.json);
    char **words = xcalloc(*count + 1, sizeof(*words));
    for (size_t i = 0; i < *count; i++) {
        struct member item = member_item(&array, i);
        words[i] = xstrdup(member_raw(&item, NULL) ?: "");
    }
    return words;
}

static int64_t unpack_job_seconds(const struct member *parent, const char *key)
{
    return (int64_t)(MIN(member_real(parent, key, 0), 9e9) * SECOND + 0.5);
}

static int unpack_job_or_all(const struct member *object, const char *key,
                             int (*find)(const char *name), int absent)
{
    return strcmp(member_raw(object, key) ?: "", "all") ? member_find(object, key, find, absent)
                                                        : JOB_ALL;
}

static void unpack_job_work(struct job *job, const struct member *object)
{
    struct member names = member_array(object, "collectives");
    if (json_array_size(names.json) > COLLECTIVE_COUNT)
        member_refuse(&names, NULL, "lists more than there are");
    for (size_t i = 0; i < MIN(json_array_size(names.json), COLLECTIVE_COUNT); i++) {
        struct member item = member_item(&names, i);
        job->collectives[job->collective_count++] = member_find(&item, NULL, collective_find, 0);
    }
    job->min_bytes = member_amount(object, "min_bytes", 0);
    job->max_bytes = member_amount(object, "max_bytes", 0);
    job->step_bytes = member_amount(object, "step_bytes", (int64_t)job->step_bytes);
    job->step_factor = member_amount(object, "step_factor", 1);
    job->step_ratio = member_real(object, "step_ratio", 0);
    job->hccl_sizes = member_bool(object, "hccl_sizes", false);
    job->cycles = member_count(object, "cycles", 1);
    job->duration = unpack_job_seconds(object, "duration");
    job->type = unpack_job_or_all(object, "type", datatype_find, job->type);
    job->op = unpack_job_or_all(object, "op", op_find, job->op);
    job->root = (int)member_int(object, "root", JOB_ALL, INT_MAX, 0);
    job->average =
        member_choice(object, "average", job_json_averages, AVERAGE_ROOT + 1, AVERAGE_AVG);
    struct error err;
    if (method_unpack(object->json, &job->method, &err))
        member_refuse(object, NULL, "is not valid: %s", err.text);
}

static void unpack_job_placement(struct job *job, const struct member *object)
{
    job->threads = (int)member_int(object, "threads", 1, LIMIT_HOST_RANKS, 1);
    job->gpus = (int)member_int(object, "gpus", 1, LIMIT_HOST_RANKS, 1);
    job->first_device = (int)member_int(object, "first_device", 0, INT_MAX / 2, 0);
    job->local = member_bool(object, "local", false);
    job->bind = member_bool(object, "bind", true);
    job->net.text = member_text(object, "net", NULL);
    json_t *env = unpack_job_env(object);
    json_object_update(job->env, env);
    json_decref(env);

    const char *split = member_raw(object, "split");
    int64_t operand;
    if (split && *split && strchr("&|%/", *split) && split[1] == ' ' &&
        text_to_int(split + 2, strchr("%/", *split) != NULL, UINT_MAX, &operand))
        job->split = (struct job_split){*split, (unsigned)operand};
    else if (split)
        member_refuse(object, "split", "must be an operator and a number");

    struct member meeting = member_object(object, "rendezvous");
    job->rendezvous = (struct job_rendezvous){.address = member_text(&meeting, "address", NULL),
                                              .port = member_count(&meeting, "port", 0),
                                              .nodes = member_count(&meeting, "nodes", 0),
                                              .source = member_text(&meeting, "source", NULL),
                                              .job_id = member_text(&meeting, "job_id", NULL)};
}

static void unpack_job_criteria(struct job *job, const struct member *object)
{
    struct member peak = member_object(object, "peak"), check = member_object(object, "check");
    struct member baseline = member_object(object, "baseline");
    job->diagnose = member_bool(object, "diagnose", true);
    job->min_busbw = member_real(object, "min_busbw", 0);
    job->min_avg_busbw = member_real(object, "min_avg_busbw", -1);
    job->peak = (struct job_peak){
        .kind = member_choice(&peak, "kind", job_json_peaks, PEAK_AUTO + 1, PEAK_NONE),
        .busbw = member_real(&peak, "busbw", 0),
        .nics = member_count(&peak, "nics", 0),
        .gigabits = member_real(&peak, "gigabits", 0)};
    job->baseline_path = member_text(&baseline, "path", NULL);
    job->baseline_tolerance =
        member_real(&baseline, "tolerance", job->baseline_tolerance * 100) / 100;
    job->check = (struct job_check){
        .tolerance = member_real(&check, "tolerance", job->check.tolerance * 100) / 100,
        .size = member_amount(&check, "size", 0),
        .all_pairs = member_bool(&check, "all_pairs", false),
        .skip_busy = member_bool(&check, "skip_busy", false),
        .expect_gpus = member_count(&check, "expect_gpus", 0),
        .deadline = unpack_job_seconds(&check, "deadline")};
}

static void unpack_job_table(struct job *job, const struct member *object)
{
    struct member table = member_object(object, "table");
    job->format = member_choice(object, "format", job_json_formats, FORMAT_HCCL + 1, FORMAT_NCCL);
    job->parallel_init = member_bool(&table, "parallel_init", false);
    job->report_cputime = member_bool(&table, "cputime", false);
    job->timestamps = member_bool(&table, "timestamps", false);
    job->memory_report = member_bool(&table, "memory", false);
    job->traffic_summary = member_bool(&table, "traffic", false);
    job->per_iter_skip = member_count(&table, "per_iter_skip", 0);
}

static void unpack_job_traffic(struct job *job, const struct member *object)
{
    struct member traffic = member_object(object, "traffic");
    struct member matrix = member_array(&traffic, "matrix");
    job->traffic.spread = member_real(&traffic, "spread", 1);
    if (job->traffic.spread > 1)
        member_refuse(&traffic, "spread", "must be from 0 to 1");
    job->matrix_scale = member_real(&traffic, "scale", 1);
    size_t ranks = member_int(&traffic, "matrix_ranks", 0, LIMIT_MATRIX_RANKS, 0);
    job->traffic.matrix_ranks = (int)ranks;
    if (!matrix.json)
        return;
    if (!ranks || json_array_size(matrix.json) != ranks * ranks) {
        member_refuse(&matrix, NULL, "must hold the square of matrix_ranks");
        return;
    }
    job->traffic.matrix = xcalloc(ranks * ranks, sizeof(*job->traffic.matrix));
    for (size_t i = 0; i < ranks * ranks; i++) {
        struct member item = member_item(&matrix, i);
        job->traffic.matrix[i] = member_int(&item, NULL, 0, LIMIT_MESSAGE_BYTES, 0);
    }
}

void unpack_job(struct job *job, const struct member *root)
{
    struct member object = member_object(root, "job");
    size_t words;
    job->command = unpack_job_words(root, "command", &words);
    job->inputs = unpack_job_words(&object, "inputs", &job->input_count);
    job->backend = member_word(root, "backend", "auto");
    unpack_job_work(job, &object);
    unpack_job_placement(job, &object);
    unpack_job_criteria(job, &object);
    unpack_job_table(job, &object);
    unpack_job_traffic(job, &object);

    /* Records from before "inputs" and "kind" show them in other ways. */
    if (!job->input_count && words > 1 && strcmp(job->command[1], "explain") == 0)
        job->inputs[job->input_count++] = xstrdup("-");
    bool is_census =
        member_array(&object, "collectives").json && !job->collective_count && !job->input_count;
    enum job_play shown = member_array(root, "rounds").json ? PLAY_CHECK
                          : is_census                       ? PLAY_CENSUS
                                                            : PLAY_BENCHMARK;
    job->play = member_choice(&object, "kind", job_json_kinds, PLAY_CHECK + 1, shown);
}
