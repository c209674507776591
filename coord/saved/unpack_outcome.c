/* What a saved record's run came to: its "rounds", "findings", "verdict" and "error". */
#include <stdlib.h>
#include <string.h>

#include "coord/judge/verdict.h"
#include "coord/saved/unpack.h"
#include "proto/limits.h"
#include "proto/text.h"

static void unpack_outcome_round(struct unpack *unpack, const struct member *object)
{
    struct round *round = APPEND(unpack->record->rounds, unpack->record->round_count);
    struct member groups = member_array(object, "groups");
    member_require(object, "stage");
    round->stage = member_word(object, "stage", "");
    round->collective = unpack_sweeps_collective(object);
    round->size = member_amount(object, "size", 0);
    bool is_paired = text_ends(round->stage, "pairs") || strcmp(round->stage, "suspects") == 0 ||
                     strcmp(round->stage, "gpus") == 0;
    for (struct member item = {0}; member_next(&groups, &item);) {
        struct round_group *group = APPEND(round->groups, round->group_count);
        group->hosts = unpack_hosts_list(unpack, &item);
        group->device = member_count(&item, "device", UNKNOWN);
        group->fault = member_word(&item, "fault", NULL);
        group->message = member_text(&item, "message", group->fault ? "" : NULL);
        group->time = member_real(&item, "time", 0);
        group->busbw = member_real(&item, "busbw", 0);
        if (is_paired ? group->hosts.count != 2 : !group->hosts.count)
            member_refuse(&item, "hosts", "must name %s", is_paired ? "two" : "some");
    }
}

static void unpack_outcome_finding(struct unpack *unpack, const struct member *object)
{
    member_require(object, "id");
    member_require(object, "severity");
    *APPEND(unpack->record->findings, unpack->record->finding_count) = (struct finding){
        .id = member_word(object, "id", ""),
        .severity = member_choice(object, "severity", severity_names, SEVERITY_ERROR + 1, 0),
        .hosts = unpack_hosts_list(unpack, object),
        .message = member_text(object, "message", ""),
        .evidence = member_text(object, "evidence", ""),
        .fix = member_text(object, "fix", "")};
}

static int unpack_outcome_grade(const char *name)
{
    for (enum grade grade = GRADE_EXCELLENT; grade <= GRADE_UNGRADED; grade++)
        if (strcmp(name, verdict_grade_name(grade)) == 0)
            return grade;
    return -1;
}

static void unpack_outcome_verdict(struct record *record, const struct member *object)
{
    record->verdict = (struct verdict){
        .grade = member_find(object, "grade", unpack_outcome_grade, GRADE_UNGRADED),
        .peak = member_real(object, "peak", 0),
        .busbw = member_real(object, "busbw", 0),
        .percent = member_real(object, "percent", 0),
        .sweep = member_count(object, "sweep", 0),
        .size = member_amount(object, "size", 0),
        .basis = member_text(object, "basis", NULL),
        .reason = member_text(object, "reason", NULL),
        .causes = member_texts(object, "causes")};
    const struct verdict *verdict = &record->verdict;
    if ((verdict->busbw > 0 || verdict->sweep) && verdict->sweep >= record->sweep_count)
        member_refuse(object, "sweep", "is not one of the record's");
}

/* The one text that may have several lines. */
static char *unpack_outcome_lines(const char *text)
{
    struct text_builder builder;
    FILE *out = text_begin(&builder);
    while (*text) {
        size_t length = strcspn(text, "\n");
        char *line = text_clean_bytes(text, length);
        fprintf(out, "%s%.1s", line, text + length);
        free(line);
        text += length + !!text[length];
    }
    return text_end(&builder);
}

static void unpack_outcome_error(struct unpack *unpack, const struct member *object)
{
    struct record_error *error = &unpack->record->error;
    error->message = unpack_outcome_lines(member_raw(object, "message") ?: "");
    error->host = unpack_hosts_find(unpack, object, "host");
    error->hosts = unpack_hosts_list(unpack, object);
    error->rank = (int)member_int(object, "rank", 0, LIMIT_RANKS, UNKNOWN);
    error->phase = member_word(object, "phase", NULL);
    error->log = member_texts(object, "log");
}

void unpack_outcome(struct unpack *unpack, const struct member *root)
{
    struct member rounds = member_array(root, "rounds"), findings = member_array(root, "findings");
    struct member verdict = member_object(root, "verdict"), error = member_object(root, "error");
    for (struct member round = {0}; member_next(&rounds, &round);)
        unpack_outcome_round(unpack, &round);
    for (struct member finding = {0}; member_next(&findings, &finding);)
        unpack_outcome_finding(unpack, &finding);
    if (verdict.json)
        unpack_outcome_verdict(unpack->record, &verdict);
    if (error.json)
        unpack_outcome_error(unpack, &error);
}
