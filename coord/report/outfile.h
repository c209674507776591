/* Files that are written whole or not at all. */
#pragma once

#include "proto/error.h"

/* Tries what outfile_write will need, and leaves nothing behind. */
int outfile_check(const char *path, struct error *err);

/* On failure an earlier file of that name is untouched. A symbolic link is followed. */
int outfile_write(const char *path, const char *text, struct error *err);

/* 1 or 2 if the path is this process's stdout or stderr, else -1. Replacing that file, or opening
 * it again, would lose what is printed there. */
int outfile_stream(const char *path);

/* True for a device or a pipe, which is not for outfile_write: opening one can block. */
bool outfile_is_special(const char *path);

/* Writes all of it, waiting if the descriptor does not block. Returns an errno, or 0. */
int outfile_put(int fd, const char *text, size_t length);

/* Adds to a plain file all of the text or none, so that no figure is cut. Returns the same. */
int outfile_extend(int fd, const char *text);
