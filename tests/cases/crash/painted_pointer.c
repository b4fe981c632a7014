/* A pointer that was never written holds paint, and the crash says so. */
// ranks: 1
// flags: -O0 | -O2
// needs[index]: x86-64
#include "case.h"

struct node {
    struct node *next;
    void (*visit)(void);
    volatile int index, value;
};

int main(int argc, char **argv)
{
    static int table[4];
    MPI_Init(&argc, &argv);
    struct node *volatile node = fixed() ? calloc(1, sizeof *node) : malloc(sizeof *node);
    if (scenario("data") && node->next)
        node->next->value = 1; // expect[data]: crash "the pointer was never written" "paint"
    if (scenario("code") && node->visit)
        node->visit(); // expect[code]: crash "the pointer was never written"
    if (scenario("index"))
        ((volatile int *)table)[node->index] = 1; // expect[index]: crash "an integer in a register"
    free(node);
    MPI_Finalize();
    return 0;
}
