/* From the words of --listen to a listening socket. */
#pragma once

#include "proto/error.h"

/* `where` is as listener_open takes it. Returns a non-blocking, close-on-exec socket, or -1. */
int port_open(const char *where, struct error *err);
