#include "coord/soak/soak.h"

#include <stdlib.h>

#include "coord/judge/curve.h"
#include "coord/soak/timeline.h"

bool soak_same_series(const struct point *a, const struct point *b)
{
    return a->type == b->type && a->op == b->op && a->root == b->root;
}

/* Series follow one another, and each cycle climbs through the same sizes, so a row's size is at
 * or just after the last row's, or else at the start of its series. */
static struct soak_size *soak_find(struct soak *soak, const struct point *point)
{
    const struct point *latest = soak->size_count ? &soak->sizes[soak->latest].point : NULL;
    if (!latest || !soak_same_series(latest, point))
        soak->latest = soak->series_start = soak->size_count;
    else if (point->size < latest->size)
        soak->latest = soak->series_start;
    while (soak->latest < soak->size_count && soak->sizes[soak->latest].point.size != point->size)
        soak->latest++;
    if (soak->latest == soak->size_count)
        APPEND(soak->sizes, soak->size_count)->point = *point;
    return &soak->sizes[soak->latest];
}

int64_t soak_add(struct soak *soak, const struct sweep *sweep, const struct row *row)
{
    struct soak_size *size = soak_find(soak, &row->point);
    double busbw = curve_point_of(sweep, row).lesser;
    if (!size->samples++ || busbw < size->worst) {
        size->worst = busbw;
        size->worst_at = row->ended;
    }
    histogram_add(&size->histogram, busbw);
    timeline_add(size, soak->size_count, busbw, row->ended);
    return size->samples - 1;
}

void soak_settle(struct soak *soak)
{
    for (size_t i = 0; soak && i < soak->size_count; i++) {
        struct soak_size *size = &soak->sizes[i];
        if (!size->histogram.samples) /* as it was saved */
            continue;
        size->median = histogram_quantile(&size->histogram, 0.5);
        size->low = histogram_quantile(&size->histogram, 0.05);
        size->high = histogram_quantile(&size->histogram, 0.95);
        size->spread = size->median > 0 ? (size->high - size->low) / size->median : 0;
        timeline_settle(size, soak->size_count);
    }
}

struct soak_moment soak_moment(time_t when)
{
    struct soak_moment moment = {"an unknown time"};
    struct tm local;
    if (when && localtime_r(&when, &local))
        strftime(moment.text, sizeof(moment.text), "%Y-%m-%d %H:%M:%S %Z", &local);
    return moment;
}

void soak_free(struct soak *soak)
{
    if (!soak)
        return;
    for (size_t i = 0; i < soak->size_count; i++) {
        free(soak->sizes[i].spans);
        free(soak->sizes[i].dips);
        histogram_free(&soak->sizes[i].histogram);
    }
    free(soak->sizes);
    free(soak);
}
