/* `mpiguard explain`: lists the rules, or prints their pages of the manual, or that on hangs. */
#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "cli/command_line.h"
#include "cli/install.h"
#include "cli/subcommands.h"
#include "report/rule.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void list_rules(void)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        printf("%-21s %-8s %s%s\n", rule_table[rule].name, severity_name(rule_table[rule].severity),
               rule_table[rule].summary, rule_enabled(rule) ? "" : " (off by default)");
}

static bool print_page(const char *typed)
{
    enum rule rule = rule_find(typed);
    bool is_hang = name_index(typed, (const char *const[]){"hang", "hangs", NULL}) >= 0;
    if (rule == RULE_COUNT && !is_hang)
        return complain("unknown rule '%s'; did you mean '%s'? `mpiguard explain` lists them all",
                        typed, name_nearest(typed, rule_names));
    char name[64];
    snprintf(name, sizeof name, "rules/%s.md", is_hang ? "hangs" : rule_table[rule].name);
    char *path = install_data_path(name), *page = file_read(path, &(size_t){0});
    bool is_printed =
        page ? fputs(page, stdout) >= 0 : complain("cannot read %s: %s", path, strerror(errno));
    free(page);
    free(path);
    return is_printed;
}

int explain_main(int argc, char **argv)
{
    if (argc == 0) {
        list_rules();
        return EXIT_SUCCESS;
    }
    for (int i = 0; i < argc; i++)
        command_line_answer_query(argv[i]);
    bool is_done = true;
    for (int i = 0; is_done && i < argc; i++)
        is_done = print_page(argv[i]);
    return is_done && fflush(stdout) == 0 ? EXIT_SUCCESS : STATUS_UNCHECKED;
}
