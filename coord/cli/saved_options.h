/* The words of the commands that read saved output: explain, compare and report. */
#pragma once

#include "coord/cli/option.h"

/* Those of all three; and those of report, which has further outputs. */
extern const struct option_row saved_options[], saved_report_options[];

/* Once all are read: checks the inputs against what request->command takes. */
int saved_options_settle(struct request *request, struct error *err);
