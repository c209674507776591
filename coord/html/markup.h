/* The only way by which text that is not the program's own reaches the page. It is reduced to
 * printable ASCII, as on a terminal, and escaped. */
#pragma once

#include <stdio.h>

#include "proto/base.h"

void markup_text(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* A whole element. `tag` is its name and attributes, such as "td class=number", and is trusted. */
void markup_element(FILE *out, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);
