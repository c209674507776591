/* A saved output, streamed line by line as the program printed it: without what editors, terminals
 * and web pages add. */
#pragma once

#include "proto/error.h"

/* Of all the files together. */
#define SOURCE_MOST_BYTES (UINT64_C(4) << 30)

/* Gets a line without its ending, and may change it. A long line has lost its tail. */
typedef int source_reader(void *context, char *line, size_t number, struct error *err);

/* "-" is stdin. What is read is taken from *allowance. An error does not name the file. */
int source_read(const char *path, uint64_t *allowance, source_reader *reader, void *context,
                struct error *err);
