#include "coord/html/page.h"

#include "coord/html/markup.h"
#include "proto/text.h"

char *page_render(const struct record *const *records, const char *const *names, size_t count)
{
    struct text_builder page;
    FILE *out = text_begin(&page);
    fputs("<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><title>Muster report</title>\n", out);
    for (size_t i = 0; i < count; i++) {
        markup_element(out, "h1", "%s: %s", names ? names[i] : "Muster",
                       status_names[records[i]->status]);
        for (size_t j = 0; j < records[i]->finding_count; j++)
            markup_element(out, "p", "%s", records[i]->findings[j].message);
    }
    fputs("</html>\n", out);
    return text_end(&page);
}
