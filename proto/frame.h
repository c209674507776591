/* Frames: a 32-bit big-endian length, then that many bytes holding one JSON object. */
#pragma once

#include <jansson.h>

#include "proto/error.h"

enum { FRAME_HEADER_BYTES = 4 };

/* Collects a stream's bytes into frames. Starts zeroed; holds memory only while a frame is
 * incomplete, and at most twice what has arrived. */
struct frame_reader {
    char *bytes;
    size_t start, end, room;
};

void frame_feed(struct frame_reader *reader, const void *bytes, size_t length);

/* Returns 1 with a message that the caller owns, 0 if more bytes are needed, or -1. */
int frame_next(struct frame_reader *reader, json_t **message, struct error *err);

void frame_reader_free(struct frame_reader *reader);

/* The caller frees the result. Fails on a message past the limit. */
char *frame_encode(const json_t *message, size_t *length, struct error *err);
