// ranks: 1
// compiler: gcc | clang
// flags: -O2 -fopenmp -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
// env: OMP_WAIT_POLICY=passive OMP_MAX_ACTIVE_LEVELS=2
// Threads take turns with MPI by each of OpenMP's constructs, which must all work as before.
#include "case.h"

#include <omp.h>

static int size, a, b;

#define CALL() MPI_Comm_size(MPI_COMM_SELF, &size)

static void share_work()
{
    omp_lock_t lock;
    omp_nest_lock_t nested;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nested);
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        CALL();
#pragma omp barrier
#pragma omp critical(named)
        CALL();
#pragma omp barrier
        omp_set_lock(&lock);
        CALL();
        omp_unset_lock(&lock);
#pragma omp barrier
        omp_set_nest_lock(&nested);
        REQUIRE(omp_test_nest_lock(&nested) == 2);
        omp_unset_nest_lock(&nested);
        CALL();
        omp_unset_nest_lock(&nested);
#pragma omp barrier
        int copied;
#pragma omp single copyprivate(copied)
        copied = CALL() + 5;
        REQUIRE(copied == 5);
#pragma omp single
        CALL();
#pragma omp sections
        {
#pragma omp section
            CALL();
#pragma omp section
            a++;
        }
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 6; i++)
            if (i == 4)
                CALL();
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 6; i++) {
#pragma omp ordered
            CALL();
        }
#pragma omp for ordered(1) schedule(static, 1)
        for (int i = 0; i < 6; i++) {
#pragma omp ordered depend(sink : i - 1)
            CALL();
#pragma omp ordered depend(source)
        }
#pragma omp master
        CALL();
#pragma omp single nowait
        a++;
#pragma omp master
        CALL();
    }
}

static void nest()
{
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 4; round++) {
        if (omp_get_thread_num() == round % 2) {
#pragma omp parallel num_threads(1 + round / 2)
            {
#pragma omp single
                CALL();
#pragma omp critical
                CALL();
            }
        }
#pragma omp barrier
    }
#pragma omp parallel for schedule(dynamic, 2) num_threads(2) reduction(+ : b)
    for (int i = 0; i < 8; i++)
        b += i == 3 ? CALL() : 1;
    REQUIRE(b == 7);
}

struct alignas(64) Copied {
    int value = 1;
    Copied() = default;
    Copied(const Copied &other) : value(other.value + 1)
    {
    }
};

static void make_tasks()
{
    for (int i = 0; i < 300; i++) { /* more tasks than there are actor ids */
#pragma omp task depend(inout : a)
        CALL();
    }
#pragma omp task depend(in : a) depend(out : b)
    a++;
    for (int i = 0; i < 3; i++) {
#pragma omp task depend(mutexinoutset : b)
        CALL();
    }
    omp_depend_t object;
#pragma omp depobj(object) depend(inout : b)
#pragma omp task depend(depobj : object)
    CALL();
#pragma omp task depend(in : b) if (0)
    CALL();
#pragma omp task depend(out : a)
    CALL();
#pragma omp taskwait depend(in : a)
    CALL();

    Copied copied;
#pragma omp task firstprivate(copied)
    REQUIRE(copied.value == 2 && CALL() == MPI_SUCCESS);
#pragma omp taskwait
#pragma omp taskgroup
    {
#pragma omp task
        {
            CALL();
#pragma omp task final(1)
            {
#pragma omp task
                CALL();
                CALL();
            }
        }
    }
    int sum = 0, last = 0;
#pragma omp taskloop num_tasks(4) reduction(+ : sum) lastprivate(last) firstprivate(copied)
    for (int i = 0; i < 100; i++) {
        sum += copied.value > 1 ? last = i : 0;
        if (i == 50)
            CALL();
    }
    REQUIRE(sum == 4950 && last == 99);
    CALL();
#pragma omp taskloop nogroup grainsize(1)
    for (int i = 0; i < 100; i++)
        if (i == 99)
            CALL();
#pragma omp taskwait

    static omp_event_handle_t shared_event;
    omp_event_handle_t event;
#pragma omp task detach(event) depend(out : a)
    a++;
    shared_event = event;
#pragma omp task
    {
        CALL();
        omp_fulfill_event(shared_event);
    }
#pragma omp task depend(in : a)
    CALL();
}

int main(int argc, char **argv)
{
    int provided;
#pragma omp parallel num_threads(2) /* a region and a thread that are older than MPI */
    {
#pragma omp master
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
        for (int round = 0; round < 4; round++) {
#pragma omp barrier
            if (omp_get_thread_num() == round % 2)
                CALL();
        }
    }
    share_work();
    nest();
#pragma omp parallel num_threads(3)
#pragma omp single nowait
    make_tasks();
    MPI_Finalize();
    return 0;
}
