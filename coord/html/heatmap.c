#include "coord/html/heatmap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "coord/check/reading.h"
#include "coord/html/plot.h"

/* In pixels. */
enum { LEFT = 38, TOP = 20, MOST_SIDE = 448, MOST_CELL = 64, LEADER = 20, LINE = 11 };
enum { LEAST_CELL = 3, LEAST_BORDERED = 10, LEAST_WRITTEN = 44 };
enum { NAME_LETTERS = 25 };

/* Slower is darker, so that a page without colour says the same. */
static const struct {
    double share; /* of the reference, at least */
    const char *fill;
} shades[] = {{0.9, "#b9d3ea"}, {0.8, "#eeaa45"}, {0.65, "#de7a24"},
              {0.5, "#b9491a"}, {0, "#852310"},   {NAN, "#000000"}};
enum { SHADE_FAULT = ARRAY_LEN(shades) - 1, FIRST_DARK_SHADE = 3 };

struct cell {
    int row, column, shade;
    size_t order;
    const struct round_group *group;
};

struct heatmap {
    FILE *out;
    const struct record *record;
    struct cell *cells; /* each pair twice, in reading order */
    size_t count;
    int hosts;
    double pitch, side, reference;
};

static bool heatmap_is_pair_stage(const char *stage)
{
    return !strcmp(stage, "pairs") || !strcmp(stage, "suspects") || !strcmp(stage, "all_pairs");
}

static int heatmap_compare(const void *left, const void *right)
{
    const struct cell *a = left, *b = right;
    return a->row - b->row ?: a->column - b->column ?: (a->order > b->order) - (a->order < b->order);
}

static void heatmap_collect(struct heatmap *map)
{
    const struct record *record = map->record;
    size_t count = 0;
    for (size_t i = 0; i < record->round_count; i++) {
        const struct round *round = &record->rounds[i];
        for (size_t j = 0; j < round->group_count && heatmap_is_pair_stage(round->stage); j++) {
            const struct round_group *group = &round->groups[j];
            for (int end = 0; end < 2 && group->hosts.count == 2; end++)
                *APPEND(map->cells, count) = (struct cell){
                    group->hosts.indices[end], group->hosts.indices[!end], .order = i, group};
        }
    }
    if (count)
        qsort(map->cells, count, sizeof(*map->cells), heatmap_compare);
    for (const struct cell *cell = map->cells; count--; cell++)
        if (!count || cell[1].row != cell->row || cell[1].column != cell->column)
            map->cells[map->count++] = *cell;
}

/* The median would be a slow pair's where many are slow, and the fastest may be a fluke. */
static void heatmap_shade(struct heatmap *map)
{
    double *figures = xcalloc(map->count, sizeof(*figures));
    int count = 0;
    for (size_t i = 0; i < map->count; i++)
        if (!map->cells[i].group->fault)
            figures[count++] = map->cells[i].group->busbw;
    map->reference = reading_ranked(figures, count, count / 10);
    free(figures);
    for (struct cell *cell = map->cells; cell < map->cells + map->count; cell++) {
        while (cell->shade < SHADE_FAULT - 1 &&
               !(cell->group->busbw >= shades[cell->shade].share * map->reference))
            cell->shade++;
        if (cell->group->fault)
            cell->shade = SHADE_FAULT;
    }
}

/* In units of cells. Neighbours of one shade are one rectangle, and a stroke makes up the size of
 * cells that would be too small to see. The worst are drawn last, so that nothing covers them. */
static void heatmap_draw_cells(const struct heatmap *map)
{
    const struct cell *end = map->cells + map->count;
    bool is_sparse = (double)map->count < (double)map->hosts * map->hosts / 8;
    double lacking = fmax((is_sparse ? LEAST_CELL + 1 : LEAST_CELL) / map->pitch - 1, 0);
    fprintf(map->out, "<g class=cells transform='translate(%d %d) scale(%.6g)'>\n", LEFT, TOP,
            map->pitch);
    for (int shade = 0; shade <= SHADE_FAULT; shade++) {
        fprintf(map->out, "<path fill='%s' stroke='%s' stroke-width=%.3g d='", shades[shade].fill,
                shades[shade].fill, shade || is_sparse ? lacking : 0);
        for (const struct cell *first = map->cells, *next; first < end; first = next) {
            next = first + 1;
            while (next < end && next->row == first->row && next->column == next[-1].column + 1 &&
                   next->shade == first->shade)
                next++;
            if (first->shade == shade)
                fprintf(map->out, "M%d %dh%tdv1h-%tdz", first->column, first->row, next - first,
                        next - first);
        }
        fputs("'/>\n", map->out);
    }
    fputs("</g>\n", map->out);
}

static double heatmap_middle(const struct heatmap *map, double host)
{
    return (host + 0.5) * map->pitch;
}

static void heatmap_draw_details(const struct heatmap *map)
{
    FILE *out = map->out;
    for (int i = 1; i < map->hosts && map->pitch >= LEAST_BORDERED; i++)
        fprintf(out, "<path class=gutter d='M%d %.1fh%.1fM%.1f %dv%.1f'/>", LEFT,
                TOP + i * map->pitch, map->side, LEFT + i * map->pitch, TOP, map->side);
    fprintf(out, "<path class=grid d='M%d %dl%.1f %.1f'/>", LEFT, TOP, map->side, map->side);
    fprintf(out, "<rect class=rule x=%d y=%d width=%.1f height=%.1f />\n", LEFT, TOP, map->side,
            map->side);
    for (const struct cell *cell = map->cells; cell < map->cells + map->count; cell++) {
        double x = LEFT + heatmap_middle(map, cell->column);
        double y = TOP + heatmap_middle(map, cell->row);
        if (map->pitch >= LEAST_WRITTEN) {
            fprintf(out, "<text class='value%s' x=%.1f y=%.1f dy=3.3>",
                    cell->shade >= FIRST_DARK_SHADE ? " light" : "", x, y);
            markup_text(out, "%.7s", cell->group->fault ?: markup_figure(cell->group->busbw).text);
            fputs("</text>", out);
        } else if (cell->group->fault && map->pitch >= LEAST_BORDERED) {
            fprintf(out, "<path class=cross d='M%.1f %.1fm-3 -3l6 6m0 -6l-6 6'/>", x, y);
        }
    }
}

static void heatmap_draw_numbers(const struct heatmap *map)
{
    struct axis axis = axis_counts(map->hosts);
    bool has_each = map->pitch >= 18;
    for (size_t i = 0; i < (has_each ? (size_t)map->hosts : axis.tick_count); i++) {
        int number = has_each ? (int)i + 1 : (int)axis.ticks[i].value;
        double middle = heatmap_middle(map, number - 1);
        fprintf(map->out, "<text class=x x=%.1f y=%d>%d</text>", LEFT + middle, TOP - 7, number);
        fprintf(map->out, "<text class=y x=%d y=%.1f dy=3.3>%d</text>", LEFT - 6, TOP + middle,
                number);
        fprintf(map->out, "<path class=rule d='M%.1f %dv-3M%d %.1fh-3'/>\n", LEFT + middle, TOP,
                LEFT, TOP + middle);
    }
}

static void heatmap_draw_name(const struct heatmap *map, int host, double y)
{
    static const char *const signs[] = {[HEALTH_UNKNOWN] = "?",
                                        [HEALTH_GOOD] = "",
                                        [HEALTH_BAD] = "&times;",
                                        [HEALTH_SKIPPED] = "&ndash;"};
    FILE *out = map->out;
    const char *name = map->record->hosts[host].name;
    enum health health = map->record->hosts[host].health;
    double x = LEFT + map->side;
    size_t length = strlen(name), half = NAME_LETTERS / 2;
    fprintf(out, "<path class=rule d='M%.1f %.1fh4L%.1f %.1fh2'/>", x,
            TOP + heatmap_middle(map, host), x + LEADER - 5, TOP + y);
    fprintf(out, "<text class='name %s' x=%.1f y=%.1f dy=3.3>%s%s", health_names[health],
            x + LEADER, TOP + y, signs[health], *signs[health] ? " " : "");
    markup_text(out, "%.*s", length > NAME_LETTERS ? (int)half : NAME_LETTERS, name);
    if (length > NAME_LETTERS) {
        fputs("&hellip;", out);
        markup_text(out, "%s", name + length - half);
    }
    fputs("</text>\n", out);
}

/* Every host is named if there is room. Otherwise the bad come first, then the unknown, each as
 * near to its row as its neighbours allow. Returns how many of those had no room. */
static size_t heatmap_draw_names(const struct heatmap *map)
{
    enum { ROOM = MOST_SIDE / LINE };
    struct host_list named = {0};
    size_t left_out = 0;
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < map->hosts; i++) {
            if (map->hosts > ROOM &&
                map->record->hosts[i].health != (turn ? HEALTH_UNKNOWN : HEALTH_BAD))
                continue;
            if (named.count < ROOM)
                record_list_host(&named, i);
            else
                left_out += map->hosts > ROOM;
        }
    }
    double above = -LINE;
    for (size_t i = 0; i < named.count; i++) {
        double lowest = map->side - (double)(named.count - 1 - i) * LINE;
        above = fmin(fmax(heatmap_middle(map, named.indices[i]), above + LINE), lowest);
        heatmap_draw_name(map, named.indices[i], above);
    }
    free(named.indices);
    return left_out;
}

static void heatmap_print_legend(const struct heatmap *map)
{
    FILE *out = map->out;
    fputs("<ul class=legend>", out);
    for (int shade = map->reference > 0 ? 0 : SHADE_FAULT; shade <= SHADE_FAULT; shade++) {
        fprintf(out,
                "<li><svg class=swatch viewBox='0 0 1 1'><path fill='%s' d='M0 0h1v1H0z'/></svg>",
                shades[shade].fill);
        if (shade == SHADE_FAULT)
            fputs("Failed", out);
        else if (shades[shade].share > 0)
            fprintf(out, "From %s%s", markup_figure(shades[shade].share * map->reference).text,
                    shade ? "" : " GB/s");
        else
            fputs("Slower", out);
    }
    fputs("<li><svg class=swatch viewBox='0 0 1 1'></svg>Not measured</ul>", out);
}

static void heatmap_print_matrix(const struct heatmap *map)
{
    FILE *out = map->out;
    fprintf(out,
            "<figure><h4>Pairs: busbw, by host number</h4><svg class='chart heatmap' "
            "viewBox='0 0 %d %.0f' role=img aria-label='busbw of each pair of hosts'>\n",
            PLOT_FULL_WIDTH, TOP + map->side + LINE);
    heatmap_draw_cells(map);
    heatmap_draw_details(map);
    heatmap_draw_numbers(map);
    size_t left_out = heatmap_draw_names(map);
    fputs("</svg>\n", out);
    heatmap_print_legend(map);
    fprintf(out, "<figcaption>%zu of %.0f pairs were measured, and each shows its latest result. ",
            map->count / 2, (double)map->hosts * (map->hosts - 1) / 2);
    if (map->reference > 0)
        fprintf(out, "The shades start at 90, 80, 65 and 50%% of the faster pairs' %s GB/s. ",
                markup_figure(map->reference).text);
    fputs("A bad host has &times;, and an unknown one a question mark.", out);
    if (left_out)
        fprintf(out, " %zu more of those are named only in the table of hosts.", left_out);
    fputs("</figcaption></figure>\n", out);
}

/* Among many hosts a few pairs each are specks. A host's best pair shows what it can do. */
static void heatmap_print_profile(const struct heatmap *map)
{
    struct plot_point *points = NULL;
    size_t count = 0;
    double most = 0;
    for (const struct cell *cell = map->cells; cell < map->cells + map->count; cell++) {
        if (cell == map->cells || cell->row != cell[-1].row)
            APPEND(points, count)->x = cell->row + 1;
        points[count - 1].y =
            fmax(points[count - 1].y, cell->group->fault ? 0 : cell->group->busbw);
        most = fmax(most, points[count - 1].y);
    }
    struct plot plot = {map->out,
                        "profile",
                        "host number",
                        "Best pair of each host, GB/s",
                        axis_counts(map->hosts),
                        axis_amounts(most),
                        PLOT_FULL_WIDTH,
                        170};
    fputs("<figure>", map->out);
    plot_begin(&plot);
    for (size_t i = 0; i < count; i++)
        if (map->record->hosts[(int)points[i].x - 1].health != HEALTH_BAD)
            plot_markers(&plot, 0, &points[i], 1);
    for (size_t i = 0; i < count; i++)
        if (map->record->hosts[(int)points[i].x - 1].health == HEALTH_BAD)
            plot_alarm(&plot, points[i].x, points[i].y);
    plot_end(&plot);
    fputs("<ul class=legend>", map->out);
    plot_key_alarm(map->out);
    fputs("A bad host. One whose pairs all failed is at 0.</ul></figure>\n", map->out);
    free(points);
}

void heatmap_print(FILE *out, const struct exhibit *exhibit)
{
    struct heatmap map = {out, exhibit->record, .hosts = (int)exhibit->record->job->host_count};
    heatmap_collect(&map);
    if (map.count) {
        map.pitch = fmin((double)MOST_SIDE / map.hosts, MOST_CELL);
        map.side = map.pitch * map.hosts;
        heatmap_shade(&map);
        heatmap_print_matrix(&map);
        if (map.pitch < LEAST_WRITTEN)
            heatmap_print_profile(&map);
    }
    free(map.cells);
}
