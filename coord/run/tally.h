/* Turns the ranks' samples into a row's figures, by the job's -a policy. */
#pragma once

#include "coord/run/team.h"

/* Each reads the replies of `everyone` for one place of the last sweep's next row. tally_times
 * returns a worker whose sample makes no sense, or NULL. */
const struct worker *tally_times(const struct record *record, const struct group *everyone,
                                 struct row *row, enum place place);
void tally_wrong(struct record *record, const struct group *everyone, struct row *row,
                 enum place place);
