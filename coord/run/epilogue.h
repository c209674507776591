/* Reads the RDMA ports' counters again at the end of a run, however it ended: after a failure they
 * say the most. The run's workers may be hung, so they are killed and a new one does it. */
#pragma once

#include "coord/run/team.h"

/* Starts zeroed. */
struct epilogue {
    struct group readers;
    int64_t deadline;
};

/* Does nothing on hosts that have no counters. `in_haste` is for a run that must end at once. */
void epilogue_start(struct epilogue *epilogue, struct team *team, bool in_haste, int64_t now);

/* Returns true, having put the counters in the record, once they are in or it is too late. */
bool epilogue_finish(struct epilogue *epilogue, struct team *team, int64_t now);

void epilogue_free(struct epilogue *epilogue);
