/* Where workers' own output goes: the terminal, NCCL_DEBUG_FILE and --log-dir, all on this side. */
#pragma once

#include "coord/job.h"
#include "coord/report/outlet.h"
#include "coord/run/io.h"

/* Makes the log folder, and tries the places that will be written. */
int logs_prepare(const struct job *job, struct error *err);

/* `stdout_fd` is where a worker's stdout goes unless it is diverted. */
void logs_relay(const struct job *job, struct outlet *outlet, int stdout_fd,
                const struct worker_output *output);
