#include "tests/fuzz/fuzz.h"

#include <stdio.h>

#include "proto/text.h"

static const void *served;
static size_t served_length;

char *fuzz_text(const uint8_t *data, size_t size)
{
    return memcpy(xcalloc(size + 1, 1), data, size);
}

char **fuzz_lines(char *text)
{
    char **lines = NULL;
    size_t count = 0;
    while (text && *text)
        *APPEND(lines, count) = strsep(&text, "\n");
    *APPEND(lines, count) = NULL;
    return lines;
}

bool fuzz_is_clean(const char *text)
{
    char *clean = text_clean(text);
    bool same = strcmp(clean, text) == 0;
    free(clean);
    return same;
}

void fuzz_serve_file(const void *bytes, size_t length)
{
    served = bytes;
    served_length = length;
}

/* The linker's --wrap sends every fopen here, libFuzzer's own too. */
FILE *__real_fopen(const char *path, const char *mode);
FILE *__wrap_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode)
{
    if (!served)
        return __real_fopen(path, mode);
    assert(mode[0] == 'r');
    return fmemopen((void *)served, served_length, "r");
}
