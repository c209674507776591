/* muster compare and --baseline: holds a result to an earlier one. */
#pragma once

#include "coord/compare/comparison.h"
#include "coord/saved/saved.h"

/* Opens job->baseline_path, and refuses it if this job is sure not to pass against it. */
struct saved *compare_open_baseline(const struct job *job, struct error *err);

/* Call it after the other judges. Gives the record its comparison, in place of any that it had,
 * with an error finding and the status failed unless it passes. The baseline can then be freed. */
void compare_judge(struct record *record, const struct saved *baseline, double tolerance);

/* muster compare: returns the job's second input, judged against its first. Two that cannot be
 * compared are an error. */
struct saved *compare_files(const struct job *job, struct error *err);
