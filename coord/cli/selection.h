/* The word that stands where mpirun takes a program. */
#pragma once

#include "coord/job.h"

/* Sets the job's collectives from COLLECTIVE[,COLLECTIVE...], `all`, or nccl-tests' names. */
int selection_parse(struct job *job, const char *word, struct error *err);

/* Whether the path names one of nccl-tests' programs. */
bool selection_is_perf(const char *path);
