/* How a command ends: its last output, and its exit code. */
#pragma once

#include "coord/report/report.h"

/* Prints the error, and returns EXIT_USAGE. */
int conclude_refusal(const struct error *err);

/* What a judged record's status stands for. */
int conclude_code(const struct record *record);

/* Finishes and frees the report. Returns `code`, or a worse one if output was lost. */
int conclude_report(struct report *report, const struct results *results, int code);
