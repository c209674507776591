/* Gives each line of a table to its run, and sees where one run ends and the next begins. */
#pragma once

#include "coord/explain/transcript.h"

/* Whether the line was part of a table. */
bool sorter_take(struct transcript *transcript, const char *line);

/* The last run of the file being read, or NULL. */
struct printed_run *sorter_latest(struct transcript *transcript);
struct printed_run *sorter_open(struct transcript *transcript);

/* At the end of a file: closes its runs, and marks those whose lines are mixed with another's. */
void sorter_finish(struct transcript *transcript);
