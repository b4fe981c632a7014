/* Prints a finding or a position for a rank that is too broken to look up symbols itself. */
#include "base/options.h"
#include "cli/command_line.h"
#include "cli/subcommands.h"
#include "report/frames.h"
#include "report/suppress.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

int show_record_main(int argc, char **argv)
{
    json_t *record = argc == 1 ? json_loads(argv[0], 0, NULL) : NULL;
    if (!record)
        return STATUS_UNCHECKED;
    command_line_parse(argv + 1, COMMAND_LINE_RUN);
    finding_resolve_places(record);
    if (strcmp(json_get_text(record, "type"), "position") == 0) {
        char *sentence = text_render(text_write_position, record);
        complain("note: %s", sentence ? sentence : "out of memory");
        free(sentence);
    } else {
        suppress_finding(record);
        if (!json_object_get(record, "suppressed"))
            text_print_finding(record);
    }
    json_decref(record);
    return 0;
}
