/* A row is measured in six passes: these three out of place, then the same in place. A `measure`
 * order names a range of the six, so that the coordinator can keep several groups in step. */
#pragma once

enum pass { PASS_PRIME, PASS_TIME, PASS_CHECK, PASSES_PER_PLACE };
enum place { OUT_OF_PLACE, IN_PLACE, PLACE_COUNT };
enum { PASSES_PER_ROW = PASSES_PER_PLACE * PLACE_COUNT };

/* The key under which records keep a place's figures. */
static inline const char *place_key(enum place place)
{
    return place == IN_PLACE ? "in_place" : "out_of_place";
}
