#include "proto/traffic.h"

uint64_t traffic_bytes(const struct traffic *traffic, int ranks, uint64_t total, int from, int to)
{
    if (traffic->matrix)
        return traffic->matrix[(size_t)from * traffic->matrix_ranks + to];
    if (ranks == 1 || !traffic->spread)
        return total / ranks;
    double all_distances = (double)ranks * (ranks - 1) / 2;
    double by_distance = (double)((to - from + ranks) % ranks) * (double)total / all_distances;
    double even = (double)total / ranks;
    return (uint64_t)((1 - traffic->spread) * even + traffic->spread * by_distance) / 16 * 16;
}

void traffic_totals(const struct traffic *traffic, int ranks, uint64_t total, int rank,
                    uint64_t *sent, uint64_t *received)
{
    *sent = *received = 0;
    for (int peer = 0; peer < ranks; peer++) {
        *sent += traffic_bytes(traffic, ranks, total, rank, peer);
        *received += traffic_bytes(traffic, ranks, total, peer, rank);
    }
}

uint64_t traffic_busiest(const struct traffic *traffic, int ranks, uint64_t total)
{
    /* The generated pattern looks the same from every rank. */
    int distinct = traffic->matrix ? ranks : 1;
    uint64_t busiest = 0;
    for (int rank = 0; rank < distinct; rank++) {
        uint64_t sent, received;
        traffic_totals(traffic, ranks, total, rank, &sent, &received);
        busiest = MAX(busiest, MAX(sent, received));
    }
    return busiest;
}
