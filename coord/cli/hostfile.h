/* Hostfiles in the dialects of Open MPI, MPICH and the batch systems. */
#pragma once

#include "coord/cli/request.h"

/* Adds the file's hosts to the list. The job's own variables must be settled first. */
int hostfile_read(struct request *request, const char *path, struct hostlist *list,
                  struct error *err);
