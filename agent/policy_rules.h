/* What each variable can make a worker do. */
#pragma once

#include "proto/base.h"

enum rule {
    RULE_SECRET,       /* the agent's alone */
    RULE_TUNING,       /* any value is harmless */
    RULE_NUMBER,       /* of a tuning family but unknown, so harmless only as an integer */
    RULE_LIBRARY_PATH, /* LD_LIBRARY_PATH */
    RULE_FOLDERS,      /* a list of folders whose libraries get loaded */
    RULE_PLUGINS,      /* a list of libraries, by path or by bare name */
    RULE_FILE,         /* a topology, configuration or device path that is read */
    RULE_PRELOAD,
    RULE_LOADS_CODE,
    RULE_WRITES_FILE,
    RULE_OPENS_SOCKET,
    RULE_MAY_BE_PATH,
    RULE_NO_EFFECT,
    RULE_UNKNOWN,
};

enum rule policy_rule(const char *name);

/* Whether NCCL, CUDA or a network plugin would load a file of this name. */
bool policy_library_matters(const char *file_name);
