/* Medians and classes, for the rules of `muster check`. */
#include "coord/check/reading.h"

#include <stdlib.h>

const char *reading_fault_text(enum reading_fault fault)
{
    static const char *const texts[] = {
        [READING_OK] = "ran",
        [READING_CRASHED] = "crashed",
        [READING_HUNG] = "hung",
        [READING_WRONG] = "returned wrong values",
    };

    return texts[fault];
}

int *reading_classes(const struct fleet *fleet, int *class_count)
{
    int *classes = xcalloc(fleet->host_count, sizeof(*classes));
    int *labels = xcalloc(fleet->host_count, sizeof(*labels));

    *class_count = 0;
    for (int host = 0; host < fleet->host_count; host++) {
        int label = fleet->classes ? fleet->classes[host] : 0;

        while (classes[host] < *class_count && labels[classes[host]] != label)
            classes[host]++;
        if (classes[host] == *class_count)
            labels[(*class_count)++] = label;
    }
    free(labels);
    return classes;
}

static int descending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a < b) - (a > b);
}

double reading_median_near(double *figures, int count, double anchor, double tolerance)
{
    if (count > 0)
        qsort(figures, count, sizeof(*figures), descending);
    while (count > 0 && figures[count - 1] < anchor * (1 - tolerance))
        count--;
    return count > 0 ? (figures[(count - 1) / 2] + figures[count / 2]) / 2 : 0;
}

double reading_median(double *figures, int count)
{
    return reading_median_near(figures, count, 0, 0);
}
