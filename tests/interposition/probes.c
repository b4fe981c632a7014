/* Prints which MPI functions it is told exist, by every way of asking. It is built as a program,
 * and as a plugin that asks in its constructor too. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* Every MPI has the first. Only some have the others. */
extern int MPI_Initialized(int *flag) __attribute__((weak));
extern int MPI_Send_c(void) __attribute__((weak));
extern int PMPI_Session_init(void) __attribute__((weak));
extern int MPIX_Bcast_init(void) __attribute__((weak));

static const struct {
    const char *name;
    void *address;
} table[] = {{"MPI_Initialized", MPI_Initialized},
             {"MPI_Send_c", MPI_Send_c},
             {"PMPI_Session_init", PMPI_Session_init},
             {"MPIX_Bcast_init", MPIX_Bcast_init}};

static const char *answer(void *handle, const char *name)
{
    void *found = dlsym(handle, name);
    const char *error = dlerror();
    if (found)
        return error ? "stale-error" : "yes";
    return error && strstr(error, name) ? "no" : "no-error";
}

static void ask(const char *when)
{
    printf("%s weak: %d %d\n", when, MPI_Initialized != NULL, MPI_Send_c != NULL);
    for (const volatile __typeof__(*table) *row = table; row < table + 4; row++)
        printf("%s %s: table %d, default %s, next %s, program %s\n", when, row->name,
               row->address != NULL, answer(RTLD_DEFAULT, row->name), answer(RTLD_NEXT, row->name),
               answer(dlopen(NULL, RTLD_LAZY), row->name));
}

__attribute__((constructor)) static void ask_early(void)
{
    ask("constructor");
}

int main(void)
{
    int flag;
    if (MPI_Initialized)
        MPI_Initialized(&flag);
    ask("main");
    return 0;
}
