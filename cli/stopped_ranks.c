#include "cli/stopped_ranks.h"

#include "base/names.h"
#include "cli/console.h"
#include "report/debugger.h"

enum { ANNOUNCED_AT_ONCE_MAX = 4 };

void stopped_ranks_announce(struct merge *merge)
{
    size_t count = 0;
    for (const struct rank_log *log = merge->logs; log; log = log->hh.next) {
        const json_t *process = log->process, *stopped = json_object_get(process, "stopped");
        if (!json_get_integer(stopped, "thread"))
            continue;
        if (!count)
            console_print_findings(merge, HASH_COUNT(merge->findings));
        if (count++ < ANNOUNCED_AT_ONCE_MAX)
            debugger_announce((struct stopped_rank){
                (int)json_get_integer(process, "rank"), (int)json_get_integer(process, "pid"),
                (int)json_get_integer(stopped, "thread"), json_get_text(process, "host"),
                json_get_integer(stopped, "flag")});
        json_object_del(log->process, "stopped");
    }
    if (count > ANNOUNCED_AT_ONCE_MAX)
        complain("so do%s %zu more rank%s; all go on when a debugger lets one of them",
                 count == ANNOUNCED_AT_ONCE_MAX + 1 ? "es" : "", count - ANNOUNCED_AT_ONCE_MAX,
                 plural(count - ANNOUNCED_AT_ONCE_MAX));
}
