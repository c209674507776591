/* What the stages of muster check share. A stage is a function that takes in its last round, if it
 * had one, and either begins another and returns true, or is over. */
#pragma once

#include "coord/run/trial.h"

/* As for a benchmark's grade, less than this share of --peak fails. */
#define CHECKUP_PEAK_SHARE 0.8

struct checkup {
    struct staff staff;
    struct trial *trial;
    struct record *record;
    size_t stage;
    int rounds; /* that the stage has begun */
    struct sizing size;
    int64_t now, measuring_since;
    int rounds_planned; /* in this stage, if all goes well */

    /* By host. One that has passed so far is cleared, with these words. It is good only once the
     * check is over. */
    char **cleared;
    int *classes;
    bool *excluded;
    char *no_peak;     /* why --peak could not be applied, or NULL */
    double pair_busbw; /* what the slowest kind of good pair reaches, or 0 */

    struct checkup_hosts *hosts;
    struct checkup_gpus *gpus;
    struct checkup_fabric *fabric;
};

static inline bool checkup_is_cleared(const struct checkup *checkup, int host)
{
    return checkup->cleared[host] && !checkup->staff.hosts[host].is_out;
}

/* Takes over the reason, and gives the host its standing. */
void checkup_judge(struct checkup *checkup, int host, enum standing standing, char *reason);

/* A finding that names both ends. `reference` is what other pairs reach. */
void checkup_report_link(struct checkup *checkup, struct host_pair ends, struct reading reading,
                         double reference);

/* checkup_hosts.c: steps 2 to 4. */
bool checkup_alone(struct checkup *checkup);
bool checkup_pairs(struct checkup *checkup);
int checkup_partner(const struct checkup *checkup, int host, const bool *taken);
void checkup_hosts_free(struct checkup_hosts *hosts);

/* checkup_gpus.c: step 5. */
bool checkup_gpus(struct checkup *checkup);
void checkup_gpus_free(struct checkup_gpus *gpus);

/* checkup_fabric.c: step 6. */
bool checkup_all_reduce(struct checkup *checkup);
bool checkup_alltoall(struct checkup *checkup);
void checkup_fabric_free(struct checkup_fabric *fabric);
