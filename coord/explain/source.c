#include "coord/explain/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/limits.h"
#include "proto/text.h"

#define BLOCK_BYTES 65536
/* Further on, a zero byte is a hole that a crash or two writers left in a text file. */
#define OPENING_BYTES 512

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct source {
    source_reader *reader;
    void *context;
    size_t number, length;
    bool after_return;
    char line[LIMIT_LOG_LINE_BYTES + 1];
    char block[BLOCK_BYTES + 1];
};

/* A colour or a cursor movement is ESC [, parameters and a letter. ESC ( B resets the font. */
static const char *source_skip_escape(const char *at)
{
    if (*at != '[' && *at != '(')
        return at;
    at += 1 + strspn(at + 1, "0123456789;:?");
    return at + !!*at;
}

static void source_tidy(char *line)
{
    char *to = line + strcspn(line, "\t\033\xc2\xef");
    for (const char *from = to; *from;) {
        if (*from == '\033') {
            from = source_skip_escape(from + 1);
        } else if (text_starts(from, BYTE_ORDER_MARK)) {
            from += strlen(BYTE_ORDER_MARK);
        } else if (*from == '\t' || text_starts(from, NO_BREAK_SPACE)) {
            from += *from == '\t' ? 1 : strlen(NO_BREAK_SPACE);
            *to++ = ' ';
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

static int source_deliver(struct source *source, struct error *err)
{
    source->line[source->length] = '\0';
    source->length = 0;
    source_tidy(source->line);
    return source->reader(source->context, source->line, source->number, err);
}

static int source_split(struct source *source, size_t length, struct error *err)
{
    for (const char *at = source->block, *end = at + length; at < end; at++) {
        size_t span = strcspn(at, "\r\n");
        size_t kept = MIN(span, LIMIT_LOG_LINE_BYTES - source->length);
        memcpy(source->line + source->length, at, kept);
        source->length += kept;
        at += span;
        source->after_return &= !span;
        if (at == end)
            break;
        if (source->length && source_deliver(source, err))
            return -1;
        source->number += *at == '\r' || (*at == '\n' && !source->after_return);
        source->after_return = *at == '\r';
    }
    return 0;
}

static int source_check_opening(const char *block, size_t length, struct error *err)
{
    if (text_starts(block, "\x1f\x8b"))
        return error_set(err, "the file is compressed: pipe it through zcat");
    if (memchr(block, '\0', MIN(length, OPENING_BYTES)))
        return error_set(err, "the file is UTF-16 or not text at all: save it as UTF-8");
    const char *start = block + strspn(block, BYTE_ORDER_MARK " \t\r\n");
    if (*start == '{' && strstr(start, "\"muster_version\""))
        return error_set(err, "this is a JSON record of Muster's, which holds its findings "
                              "already: explain reads printed tables and logs");
    if (*start == '{' && strstr(start, "\"start_time\"") && strstr(start, "\"args\""))
        return error_set(err, "this is the JSON of nccl-tests' -J: give the table that the same "
                              "run printed");
    return 0;
}

static int source_refuse_size(struct error *err)
{
    return error_set(err, "the input is over the limit of %d GiB", (int)(SOURCE_MOST_BYTES >> 30));
}

static int source_pump(struct source *source, FILE *file, uint64_t *allowance, struct error *err)
{
    struct stat status;
    if (!fstat(fileno(file), &status) && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size > *allowance)
        return source_refuse_size(err);
    for (bool is_first = true; !feof(file); is_first = false) {
        size_t length = fread(source->block, 1, BLOCK_BYTES, file);
        source->block[length] = '\0';
        if (ferror(file))
            return error_set(err, "cannot read it: %s", strerror(errno));
        if (length > *allowance)
            return source_refuse_size(err);
        *allowance -= length;
        if ((is_first && source_check_opening(source->block, length, err)) ||
            source_split(source, length, err))
            return -1;
    }
    return source->length ? source_deliver(source, err) : 0;
}

int source_read(const char *path, uint64_t *allowance, source_reader *reader, void *context,
                struct error *err)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return error_set(err, "cannot read it: %s", strerror(errno));
    struct source *source = xcalloc(1, sizeof(*source));
    source->reader = reader;
    source->context = context;
    source->number = 1;
    int result = source_pump(source, file, allowance, err);
    free(source);
    if (file != stdin)
        fclose(file);
    return result;
}
