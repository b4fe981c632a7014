/* Paints the main thread's stack just before main, so that its variables start out painted.
 * Pages that nothing has used keep the kernel's zeros. */
#include "base/arch/processor.h"
#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

#include <sys/param.h>
#include <sys/resource.h>

enum { STACK_PAINT_BYTES = 512 << 10 };

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

static main_function *program_main;

static int paint_and_run_main(int argc, char **argv, char **environment)
{
    struct rlimit limit;
    size_t bytes = getrlimit(RLIMIT_STACK, &limit) == 0 ? limit.rlim_cur / 4 : 0;
    paint_used_stack(MIN(bytes, STACK_PAINT_BYTES));
    /* Right up to the stack pointer: a called function would leave main's first variables bare. */
    arch_fill_below_stack_pointer(PAINT_STACK_NEAR_BYTES, paint_pair);
    return program_main(argc, argv, environment);
}

HOOK int hook_libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
                              void *loader_fini, void *stack_end)
{
    static _Atomic(void *) cache;
    start_function *start = next_definition(&cache, "__libc_start_main");
    program_main = main;
    return start(tracking.heap.is_painting ? paint_and_run_main : main, argc, argv, init, fini,
                 loader_fini, stack_end);
}
