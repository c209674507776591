/* nccl-tests' traffic matrix for alltoallv. */
#pragma once

#include "proto/error.h"
#include "proto/traffic.h"

/* The caller frees traffic->matrix, after a failure too. */
int matrix_read(const char *path, double scale, struct traffic *traffic, struct error *err);
