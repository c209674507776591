/* The options that only muster check takes. */
#pragma once

#include "coord/cli/option.h"

extern const struct option_row check_options[];

/* Once the hosts are known: makes the job a check, and refuses options that do not go together. */
int check_options_settle(struct job *job, struct error *err);
