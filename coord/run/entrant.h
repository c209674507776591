/* One group in a round of a check: its workers, and what their replies and faults come to. */
#pragma once

#include "coord/run/trial.h"

struct entrant {
    struct staff *staff;
    const struct trial_plan *plan;
    struct round_group result;
    struct group group, makers, *in_hand;
    bool is_out;
    int64_t failed_at; /* or 0 */
    enum fault_kind kind;
    struct reading reading;
};

void entrant_free(struct entrant *entrant);

/* The operation at the stage's present size. */
struct point entrant_point(const struct entrant *entrant);

/* Of several faults, the one that explains most is kept. */
void entrant_note_fault(struct entrant *entrant, const struct fault *fault, int64_t now);
/* Kills its workers. It takes no further part in the round. */
void entrant_withdraw(struct entrant *entrant, int64_t now);

/* Once its hosts' devices are open, once the timed pass is answered, and once the checking is. */
void entrant_gather(struct entrant *entrant, int64_t now);
void entrant_take_time(struct entrant *entrant, int64_t now);
void entrant_take_wrong(struct entrant *entrant, int64_t now);
