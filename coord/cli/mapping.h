/* mpirun's arithmetic: which host each process goes to. */
#pragma once

#include "coord/cli/hostlist.h"

/* How processes are shared out among hosts. */
enum mapping_policy {
    MAP_BY_SLOT, /* fill each host in turn */
    MAP_BY_NODE, /* one to each host in turn */
    MAP_SPAN,    /* as many as by node, numbered as by slot */
    MAP_SEQUENCE /* down the list as written, a host as often as it is named */
};

enum mapping_order { RANK_AS_MAPPED, RANK_BY_SLOT, RANK_BY_NODE };

struct mapping {
    int processes; /* -np; 0 if not given */
    int per_host;  /* -N; 0 if not given */
    enum mapping_policy policy;
    enum mapping_order order;
    bool oversubscribe;
    bool no_local;
    bool mpich; /* the line has a spelling that only MPICH knows, so its rules apply */
};

struct mapping_result {
    int *process_hosts; /* indexes into the list, in rank order; the caller frees it */
    int processes;
    int64_t slots; /* that the list and the options offered */
};

/* A host whose stated slots are 0 gets nothing. */
int mapping_place(const struct mapping *mapping, const struct hostlist *list,
                  struct mapping_result *result, struct error *err);
