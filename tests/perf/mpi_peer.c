/* What Muster is compared with. Without arguments it only joins and leaves the job, which is the
 * least that any MPI benchmark pays. With BYTES WARM-UPS ITERATIONS it times a float all-reduce as
 * Muster does: out of place, between barriers, as the mean over ranks. It prints microseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* The same kind of memory as the cpu backend's. */
static float *peer_buffer(int count, float value)
{
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE_BYTES, count * sizeof(float)))
        abort();
    madvise(memory, count * sizeof(float), MADV_HUGEPAGE);
    float *buffer = memory;
    for (int i = 0; i < count; i++)
        buffer[i] = value;
    return buffer;
}

static double peer_loop(const float *send, float *recv, int count, long iterations)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < iterations; i++)
        MPI_Allreduce(send, recv, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

static void peer_measure(long bytes, long warm_ups, long iterations)
{
    int rank, ranks, count = (int)(bytes / sizeof(float));
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    float *send = peer_buffer(count, 1), *recv = peer_buffer(count, 0);
    peer_loop(send, recv, count, warm_ups);
    double own = peer_loop(send, recv, count, iterations), total;
    MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        if (recv[i] != (float)ranks)
            MPI_Abort(MPI_COMM_WORLD, 1);
    if (rank == 0)
        printf("%f\n", total / ranks / (double)iterations * 1e6);
    free(send);
    free(recv);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc == 4)
        peer_measure(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10),
                     strtol(argv[3], NULL, 10));
    return MPI_Finalize();
}
