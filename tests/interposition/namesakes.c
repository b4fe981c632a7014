/* A library of the program's with the same names as the checker's libraries have, as old json-c and
 * libdwarf do. It ends the process if anyone but the program calls it. */
#include <stdlib.h>

#define NAMESAKE(name)                                                                             \
    void name(void)                                                                                \
    {                                                                                              \
        abort();                                                                                   \
    }

NAMESAKE(json_object_get)
NAMESAKE(json_object_iter_next)
NAMESAKE(json_object_set_new)
NAMESAKE(dwarf_attr)
NAMESAKE(dwarf_child)
NAMESAKE(dwarf_diename)
NAMESAKE(elf_begin)
NAMESAKE(elf_getscn)
NAMESAKE(unw_backtrace)

int is_the_programs_copy(void)
{
    return 1;
}
