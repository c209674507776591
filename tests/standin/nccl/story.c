/* What NCCL would log of a communicator's network and connections. The network is a plugin of the
 * stand-in's own, so that the story suits a host with any adapters or none. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/standin/nccl/library.h"

static void story_replay(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        knobs_refuse("STANDIN_LOG", path);
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        char *text = line, *subsystem = strsep(&text, " ");
        if (!text)
            knobs_refuse("STANDIN_LOG", line);
        if (strcmp(subsystem, "WARN") == 0)
            log_warn(__FILE__, __LINE__, "%s", text);
        else
            log_under(subsystem, "%s", text);
    }
    free(line);
    fclose(file);
}

static const char *story_setting(const char *name)
{
    const char *value = getenv(name);
    if (value)
        log_under("ENV", "%s set by environment to %s", name, value);
    return value ?: "";
}

/* Returns its name. */
static const char *story_network(void)
{
    bool sockets = strcmp(story_setting("NCCL_IB_DISABLE"), "1") == 0;
    sockets |= strcmp(story_setting("NCCL_NET"), "Socket") == 0;
    if (sockets)
        log_under("INIT,NET", "NET/Socket : Using [0]lo:127.0.0.1<0>");
    const char *name = sockets ? "Socket" : "Standin";
    log_under("NET", "NET/%s : GPU Direct RDMA Disabled for HCA 0 'lo'", name);
    log_under("INIT", "Using network %s", name);
    return name;
}

void story_tell(const struct ncclComm *comm, const uint64_t *hosts)
{
    const char *path = getenv("STANDIN_LOG");
    if (path && *path) {
        story_replay(path);
        return;
    }
    const char *network = story_network();
    story_setting("NCCL_ALGO");
    int rank = comm->rank, ranks = comm->ranks, nodes = 0;
    for (int i = 0; i < ranks; i++) {
        int first = 0;
        while (hosts[first] != hosts[i])
            first++;
        nodes += first == i;
    }
    log_under("INIT", "comm %p rank %d nRanks %d nNodes %d", (const void *)comm, rank, ranks,
              nodes);
    int before = (rank + ranks - 1) % ranks, after = (rank + 1) % ranks;
    if (hosts[before] != hosts[rank])
        log_under("INIT,NET", "Channel 00/0 : %d[0] -> %d[0] [receive] via NET/%s/0", before, rank,
                  network);
    if (hosts[after] != hosts[rank])
        log_under("INIT,NET", "Channel 00/0 : %d[0] -> %d[0] [send] via NET/%s/0", rank, after,
                  network);
    else if (after != rank)
        log_under("INIT,P2P", "Channel 00/0 : %d[0] -> %d[0] via P2P/CUMEM", rank, after);
}
