/* Subcommands: the first words that ask for something other than a run. */
#pragma once

#include "coord/cli/option.h"

struct command {
    const char *name, *arguments, *help;
    enum cli_action action;
    /* Gets the words after the name; a NULL ends them. */
    int (*parse)(struct request *request, char *const *words, struct error *err);
    const char *borrowed; /* the first name of each option of a run that it takes too, or NULL */
    const struct option_row *options; /* those that are its alone, or NULL */
};

/* Ends with a NULL name. */
extern const struct command commands[];

const struct command *command_find(const char *name);
/* Whether the command takes this row of own_options or mpirun_options. */
bool command_borrows(const struct command *command, const struct option_row *row);
