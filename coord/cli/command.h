/* Subcommands: the first words that ask for something other than a run. */
#pragma once

#include "coord/cli/request.h"

struct command {
    const char *name, *arguments, *help;
    enum cli_action action;
    /* Gets the words after the name; a NULL ends them. */
    int (*parse)(struct request *request, char *const *words, struct error *err);
};

/* Ends with a NULL name. */
extern const struct command commands[];

const struct command *command_find(const char *name);
