/* `mpiguard report`: merges logs that were kept. */
#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/outcome.h"
#include "cli/report_files.h"
#include "cli/subcommands.h"

#include <errno.h>

int report_main(int argc, char **argv)
{
    (void)argc;
    command_line_parse(argv, COMMAND_LINE_REPORT);
    if (!*argv) {
        complain("report needs a folder of logs, as kept by --log-dir: mpiguard report DIR");
        return STATUS_UNCHECKED;
    }
    if (!report_files_check())
        return STATUS_UNCHECKED;

    static struct merge merge;
    merge_start(&merge);
    for (char **path = argv; *path; path++) {
        if (!merge_read(&merge, *path)) {
            complain("cannot read %s: %s", *path, strerror(errno));
            return STATUS_UNCHECKED;
        }
    }
    merge_finish(&merge);
    console_print_rest(&merge);
    bool is_written = report_files_write(&merge);
    is_written &= report_files_write_baseline(&merge, false);
    if (!json_array_size(merge.jobs))
        complain("no MPI process was checked: found no usable log in %s%s", argv[0],
                 argv[1] ? " and the other folders" : "");
    return outcome_status(&merge, 0, is_written);
}
