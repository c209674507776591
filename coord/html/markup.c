#include "coord/html/markup.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "proto/text.h"

PRINTF_LIKE(2, 0) static void markup_escape(FILE *out, const char *format, va_list args)
{
    char *raw;
    char *text = text_clean(base_or_exit(vasprintf(&raw, format, args) < 0 ? NULL : raw));
    for (const char *at = text; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    free(text);
    free(raw);
}

void markup_text(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    markup_escape(out, format, args);
    va_end(args);
}

void markup_element(FILE *out, const char *tag, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fprintf(out, "<%s>", tag);
    markup_escape(out, format, args);
    fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
    va_end(args);
}
