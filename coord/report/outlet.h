/* Writes stdout, stderr and log files, in order, from a thread of its own. A reader that stalls, or
 * a slow disk, must not stop the heartbeats. */
#pragma once

#include "proto/error.h"

struct outlet;

struct outlet *outlet_start(struct error *err);

/* Both take over the text. A file is emptied the first time that it is named. */
void outlet_print(struct outlet *outlet, int fd, char *text);
void outlet_append(struct outlet *outlet, const char *path, char *text);

/* The same, for one pipe or device. It stays open, since a pipe's reader ends at the first close.
 */
void outlet_feed(struct outlet *outlet, const char *path, char *text);

/* The same, through outfile_write. A failure is said on stderr, and is not the outlet's. */
void outlet_replace(struct outlet *outlet, const char *path, char *text);

/* Roughly the bytes that wait to be written. */
size_t outlet_backlog(struct outlet *outlet);

/* The errno of the first failure on stdout or a file, with its message; else 0. It is EPIPE as soon
 * as stdout's reader has gone, written to or not. */
int outlet_failure(struct outlet *outlet, struct error *err);

/* Waits so many nanoseconds at most for all to be written, and says whether it was. */
bool outlet_drain(struct outlet *outlet, int64_t patience);

/* Only once it has drained. */
void outlet_free(struct outlet *outlet);
