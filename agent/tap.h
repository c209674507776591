/* Reads what a worker writes to stdout or stderr, as whole lines of bounded length. */
#pragma once

#include <uv.h>

#include "agent/crew.h"

struct tap;

/* Returns the tap, and in *write_end the pipe's other end, which the caller closes. Lines go to
 * crew_worker_wrote. */
struct tap *tap_open(uv_loop_t *loop, struct crew_worker *worker, bool is_stderr, int *write_end,
                     struct error *err);

/* Passes on, now, what has been written so far. */
void tap_drain(struct tap *tap);

/* Passes on the rest, an unfinished last line too, and frees the tap. It never waits for the end of
 * the pipe, which a worker's own children may hold open. */
void tap_close(struct tap *tap);
