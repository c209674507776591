/* All that the user gets from a run: the table as it grows, findings, errors and the files. */
#pragma once

#include "coord/record.h"
#include "coord/report/outlet.h"
#include "coord/run/io.h"

enum report_kind { REPORT_BENCHMARK, REPORT_HOSTS, REPORT_EXPLANATION };

struct report {
    enum report_kind kind;
    const struct record *record;
    struct outlet *outlet;
    bool has_table; /* false with --json - */
    size_t findings_shown;
    char *tests_json_paths[COLLECTIVE_COUNT]; /* -J, one for each sweep */
    unsigned tests_json_tries;
};

/* Refuses output files that could not be written, before anything is run. */
int report_start(struct report *report, enum report_kind kind, const struct record *record,
                 struct error *err);

void report_show(struct report *report, enum news news);
void report_say(struct report *report, const char *line);
bool report_relay(struct report *report, const struct worker_output *output);
bool report_is_congested(struct report *report);

/* Ends the table, says what went wrong and writes the files. Returns -1 if one could not be, and
 * has said so. What is printed may still be waiting in the outlet. */
int report_finish(struct report *report);

/* Only once the outlet has drained. */
void report_free(struct report *report);
