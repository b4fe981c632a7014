/* What the benchmark programs share: each is run as `PROGRAM WORKLOAD ITERATIONS`. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MIB = 1 << 20 };

struct workload {
    const char *name;
    void (*run)(long size);
    long size;
};

static int rank, ranks;
static long iterations;
static double started, elapsed;

/* Runs the statement after it `iterations` times on the clock, after a tenth as many to warm up. */
#define TIMED_LOOP() for (long step_ = -(iterations / 10); bench_continues(step_); step_++)

static inline int bench_continues(long step)
{
    if (step == 0)
        started = MPI_Wtime();
    if (step == iterations)
        elapsed = MPI_Wtime() - started;
    return step < iterations;
}

static inline void *bench_filled(long bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return memset(block, 1, bytes);
}

static inline int bench_main(int argc, char **argv, const struct workload *workloads)
{
    const struct workload *chosen = workloads;
    while (argc == 3 && chosen->name && strcmp(chosen->name, argv[1]) != 0)
        chosen++;
    if (argc != 3 || !chosen->name || (iterations = strtol(argv[2], NULL, 10)) < 1) {
        fprintf(stderr, "usage: %s WORKLOAD ITERATIONS\nworkloads:", argv[0]);
        for (; workloads->name; workloads++)
            fprintf(stderr, " %s", workloads->name);
        fputc('\n', stderr);
        return 2;
    }
#ifdef BENCH_THREAD_LEVEL
    MPI_Init_thread(&argc, &argv, BENCH_THREAD_LEVEL, &(int){0});
#else
    MPI_Init(&argc, &argv);
#endif
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    chosen->run(chosen->size);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0)
        printf("%.1f ns per iteration\n%ld KiB peak\n", elapsed * 1e9 / (double)iterations,
               usage.ru_maxrss);
    MPI_Finalize();
    return 0;
}
