/* A plugin that needs the program's own copy of a library, and room among the thread-local
 * variables that are reached directly, as libgomp does. */
#include <stdio.h>

int is_the_programs_copy(void);

static __thread volatile char room[640] __attribute__((tls_model("initial-exec")));

int main(void)
{
    room[0] = (char)is_the_programs_copy();
    printf("own copy %d\n", room[0]);
    return 0;
}
