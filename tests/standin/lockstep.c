#include "tests/standin/lockstep.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdlib.h>
#include <string.h>

#include "proto/text.h"

struct signature {
    int64_t kind, count, type, op, root;
};

static struct signature lockstep_signature(const struct operation *operation)
{
    const struct comm_call *call = &operation->data.call;
    bool transfer = lockstep_is_transfer(operation);
    return (struct signature){transfer ? SEND : operation->kind, call->count, call->type, call->op,
                              transfer ? 0 : call->root};
}

static int lockstep_compare(struct party party, const struct operation *operation, int peer,
                            const struct signature *theirs, struct error *err)
{
    struct signature own = lockstep_signature(operation);
    if (memcmp(&own, theirs, sizeof(own)) == 0)
        return 0;
    error_format(err, "rank %d and rank %d disagree on a call, or on its count, type, op or root",
                 party.rank, peer);
    return LOCKSTEP_DISAGREE;
}

/* Each rank compares with the one before it, so any difference is seen by someone. */
int lockstep_agree(struct party party, const struct operation *operation, struct error *err)
{
    struct signature own = lockstep_signature(operation), theirs;
    int next = (party.rank + 1) % party.ranks, last = (party.rank + party.ranks - 1) % party.ranks;
    struct comm_transfer ring[] = {{true, next, &own, sizeof(own)},
                                   {false, last, &theirs, sizeof(theirs)}};
    return comm_exchange(party.transport, ring, ARRAY_LEN(ring), err)
               ?: lockstep_compare(party, operation, last, &theirs, err);
}

int lockstep_collective(struct party party, struct operation operation, struct fault_effect effect,
                        struct error *err)
{
    int status = lockstep_agree(party, &operation, err);
    if (status)
        return status;
    comm_set_factor(party.transport, operation.factor);
    corrupt_before(&operation.data, effect);
    status = comm_collective(party.transport, operation.kind, &operation.data.call, err);
    corrupt_after(&operation.data, effect);
    return status;
}

static int lockstep_match(struct party party, const struct operation *operations,
                          struct comm_transfer *transfers, size_t count, struct error *err)
{
    struct signature *signatures = xcalloc(count, sizeof(*signatures));
    for (size_t i = 0; i < count; i++) {
        if (operations[i].kind == SEND)
            signatures[i] = lockstep_signature(&operations[i]);
        transfers[i] =
            (struct comm_transfer){operations[i].kind == SEND, operations[i].data.call.root,
                                   &signatures[i], sizeof(*signatures)};
    }
    int status = comm_exchange(party.transport, transfers, count, err);
    for (size_t i = 0; i < count && !status; i++)
        status = lockstep_compare(party, &operations[i], transfers[i].peer, &signatures[i], err);
    free(signatures);
    return status;
}

int lockstep_transfers(struct party party, const struct operation *all, size_t total,
                       struct fault_effect effect, struct error *err)
{
    struct operation *operations = xcalloc(total, sizeof(*operations));
    struct comm_transfer *transfers = xcalloc(total, sizeof(*transfers));
    size_t count = 0;
    for (size_t i = 0; i < total; i++)
        if (lockstep_is_transfer(&all[i]))
            operations[count++] = all[i];
    int status = lockstep_match(party, operations, transfers, count, err);
    for (size_t i = 0; i < count; i++) {
        struct corruptible *data = &operations[i].data;
        corrupt_before(data, effect);
        transfers[i].data = transfers[i].is_send ? (void *)data->call.send : data->call.recv;
        transfers[i].bytes = operations[i].size;
    }
    if (!status)
        status = comm_exchange(party.transport, transfers, count, err);
    for (size_t i = 0; i < count; i++)
        corrupt_after(&operations[i].data, effect);
    free(operations);
    free(transfers);
    return status;
}

static bool lockstep_is_named(const char *list, const char *interface)
{
    bool exact = *list == '=', named = false;
    char *copy = xstrdup(list + exact), *rest;
    for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
        named |= exact ? strcmp(interface, word) == 0 : text_starts(interface, word);
    free(copy);
    return named;
}

bool lockstep_find_interface(const char *list, struct lockstep_interface *found)
{
    struct ifaddrs *all;
    if (getifaddrs(&all))
        return false;
    *found = (struct lockstep_interface){0};
    for (const struct ifaddrs *one = all; one && !*found->address; one = one->ifa_next) {
        const struct sockaddr_in *in = (const void *)one->ifa_addr;
        if (!in || in->sin_family != AF_INET || !lockstep_is_named(list, one->ifa_name))
            continue;
        inet_ntop(AF_INET, &in->sin_addr, found->address, sizeof(found->address));
        snprintf(found->name, sizeof(found->name), "%s", one->ifa_name);
    }
    freeifaddrs(all);
    return *found->address;
}
