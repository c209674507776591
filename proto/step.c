#include "proto/step.h"

#include <string.h>

const struct step_info steps[STEP_COUNT] = {
    [STEP_START] = {"start", "starting"},
    [STEP_SURVEY] = {"survey", "surveying the host"},
    [STEP_LOAD] = {"load", "loading the driver and library"},
    [STEP_OPEN] = {"open", "opening the device"},
    [STEP_ID] = {"id", "making the communicator's id"},
    [STEP_CONNECT] = {"connect", "building the communicator"},
    [STEP_ALLOCATE] = {"allocate", "allocating buffers"},
    [STEP_BARRIER] = {"barrier", "in the barrier"},
    [STEP_ENQUEUE] = {"enqueue", "calling the collective"},
    [STEP_WAIT] = {"wait", "waiting for the collective"},
    [STEP_CHECK] = {"check", "making or checking data"},
    [STEP_DISCONNECT] = {"disconnect", "destroying the communicator"},
    [STEP_IDLE] = {"idle", "waiting for an order"},
};

enum step step_find(const char *name)
{
    for (enum step step = 0; step < STEP_COUNT; step++)
        if (strcmp(name, steps[step].name) == 0)
            return step;
    return STEP_START;
}
