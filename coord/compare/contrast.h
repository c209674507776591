/* What the parts of a comparison share. Each adds to the new record's comparison and findings. */
#pragma once

#include "coord/compare/comparison.h"

struct contrast {
    const struct record *old;
    struct record *new;
    struct comparison *comparison;
    int *counterparts; /* for each new host, the same one in the baseline, or UNKNOWN */
    /* The first reason of each kind, or NULL. */
    char *regression, *shortfall, *mismatch;
    bool is_idle; /* --skip-busy left nothing to compare, which is no fault */
};

/* These take over the text. */
void contrast_note(struct contrast *contrast, char *text);
void contrast_keep(char **reason, char *text);
void contrast_regress(struct contrast *contrast, const struct host_list *hosts, char *message);

/* Fills `counterparts`. */
void contrast_match_hosts(struct contrast *contrast);

/* The model of each host's first device, or NULL. The caller frees the array. */
NEVER_NULL const char **contrast_models(const struct record *record);

/* contrast_sweeps.c: runs. */
void contrast_sweeps(struct contrast *contrast);
/* Refuses a job that is sure to have nothing to compare, or to stop short. */
int contrast_sweeps_foresee(const struct record *old, const struct job *job, struct error *err);

/* contrast_stages.c: checks. */
void contrast_stages(struct contrast *contrast);
int contrast_stages_foresee(const struct record *old, const struct job *job, struct error *err);

/* contrast_changes.c: all but the figures. */
void contrast_changes(struct contrast *contrast);
