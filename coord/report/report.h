/* All that the user gets from a run: the table as it grows, findings, errors and the files. */
#pragma once

#include "coord/record.h"
#include "coord/report/outlet.h"
#include "coord/run/io.h"

enum report_kind { REPORT_BENCHMARK, REPORT_HOSTS, REPORT_CHECK, REPORT_EXPLANATION };

struct report {
    enum report_kind kind;
    const struct record *record;
    struct outlet *outlet;
    /* For this program's own messages. It is the same outlet where stdout and stderr are one file,
     * to keep their order; else a blocked stdout would hold back the error too. */
    struct outlet *aside;
    bool is_watched, shows_progress; /* stderr is a terminal; its last line is to be overwritten */
    bool has_table;                  /* false with --json - */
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

/* On a terminal, a line that the next output replaces. */
void report_progress(struct report *report, const char *line);

/* Ends the table, says what went wrong and writes the files. Returns -1 if one could not be, and
 * has said so. What is printed may still be waiting in the outlet. */
int report_finish(struct report *report);

/* Waits so many nanoseconds at most for each outlet, and says whether all has been written. */
bool report_drain(struct report *report, int64_t patience);

/* Only once it has drained. */
void report_free(struct report *report);
