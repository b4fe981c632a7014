/* Makes us the tool of LLVM's and Intel's OpenMP runtimes, unless the user has one. A runtime may
 * start long before MPI, so this only keeps the means to ask for callbacks later. */
#include "base/macros.h"
#include "interpose/threads/link.h"

#include <stdlib.h>

/* These follow the OpenMP standard's tool interface. */
struct ompt_tool {
    int (*initialize)(void *(*lookup)(const char *name), int device, size_t *data);
    void (*finalize)(size_t *data);
    size_t data; /* our place in thread_link.ompt */
};

typedef struct ompt_tool *ompt_start_function(unsigned version, const char *runtime);
EXPORTED ompt_start_function ompt_start_tool;

static int initialize(void *(*lookup)(const char *name), int device, size_t *place)
{
    (void)device;
    ompt_set_callback_function *set_callback = lookup("ompt_set_callback");
    thread_link.ompt[*place] = set_callback;
    const struct thread_client *client = thread_link.client;
    if (client && set_callback)
        client->connect_ompt(set_callback);
    return true;
}

static void finalize(size_t *place) // NOLINT(readability-non-const-parameter)
{
    thread_link.ompt[*place] = NULL;
}

struct tool_search {
    bool is_past_us; /* a tool before us has had its turn */
    ompt_start_function *start;
};

/* A runtime has a definition of its own, which only looks further. */
static int find_other_tool(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct tool_search *search = context;
    struct elf_object object;
    if (!elf_object_read(&object, loaded))
        return false;
    if (search->is_past_us && !elf_object_symbol(&object, "__kmpc_fork_call"))
        search->start = elf_object_symbol(&object, "ompt_start_tool");
    search->is_past_us |= elf_object_holds(&object, &thread_link);
    return search->start != NULL;
}

/* If we decline, the runtime tries OMP_TOOL_LIBRARIES, and then ThreadSanitizer's Archer. */
struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct ompt_tool tools[MAX_OMPT_RUNTIMES];
    static atomic_size_t count;
    struct tool_search search = {0};
    struct ompt_tool *other =
        dl_iterate_phdr(find_other_tool, &search) ? search.start(version, runtime) : NULL;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    if (other || (libraries && *libraries) || elf_find_symbol("__tsan_init"))
        return other;
    size_t place = count++;
    if (place >= MAX_OMPT_RUNTIMES)
        return NULL;
    tools[place] = (struct ompt_tool){initialize, finalize, place};
    return &tools[place];
}
