/* One record as the page presents it, with what several of its parts need to know. */
#pragma once

#include "coord/html/markup.h"
#include "coord/record.h"

struct exhibit {
    const struct record *record;
    const char *name; /* its file's, or NULL */
    size_t number;    /* from 1; 0 if it is alone on the page */
    bool is_log;      /* the figures were read from what another program printed */
    bool has_figures;
    struct host_list tested, untested; /* by the figures; muster hosts tests by surveying */
};

void exhibit_init(struct exhibit *exhibit, const struct record *record, const char *name,
                  size_t number);
void exhibit_free(struct exhibit *exhibit);

/* Its number in a ring, where the page has several. */
void exhibit_badge(FILE *out, const struct exhibit *exhibit);
/* A section's heading, which says whose it is. */
void exhibit_heading(FILE *out, const struct exhibit *exhibit, const char *title);
/* "all_reduce, 16 ranks on 2 hosts, nccl". */
void exhibit_describe(FILE *out, const struct exhibit *exhibit, const struct sweep *sweep);
/* "float sum, root 0", or "" where a saved table did not say. */
struct markup_word exhibit_variant(const struct sweep *sweep, const struct point *point);
/* Both of those, and a warning if wrong values make its figures void. */
void exhibit_name_curve(FILE *out, const struct exhibit *exhibit, const struct sweep *sweep,
                        const struct point *point);
/* The names, folded. */
void exhibit_hosts(FILE *out, const struct exhibit *exhibit, const struct host_list *hosts);

/* What the run was held to, as an array of phrases. */
NEVER_NULL json_t *exhibit_criteria(const struct exhibit *exhibit);
