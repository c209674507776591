/* The table of subcommands, and the words that each takes. */
#include "coord/cli/command.h"

#include <string.h>

static int parse_keygen(struct request *request, char *const *words, struct error *err)
{
    if (!words[0] || words[1] || !*words[0] || *words[0] == '-')
        return error_set(err, "keygen takes the name of one new file: muster keygen FILE");
    request->job->key_path = xstrdup(words[0]);
    return 0;
}

const struct command commands[] = {
    {"keygen", "FILE", "Write a new key for the agents and their coordinators", CLI_KEYGEN,
     parse_keygen},
    {0},
};

const struct command *command_find(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(name, command->name) == 0)
            return command;
    return NULL;
}
