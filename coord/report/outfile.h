/* Files that are written whole or not at all. */
#pragma once

#include "proto/error.h"

/* Tries what outfile_write will need, and leaves nothing behind. */
int outfile_check(const char *path, struct error *err);

/* On failure an earlier file of that name is untouched. A symbolic link is followed, and a device
 * or pipe is written in place. */
int outfile_write(const char *path, const char *text, struct error *err);

/* Writes all of it, waiting if the descriptor does not block. Returns an errno, or 0. */
int outfile_put(int fd, const char *text, size_t length);
