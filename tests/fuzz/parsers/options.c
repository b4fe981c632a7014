/* The input is MPIGUARD_OPTIONS. What is passed on to ranks must mean the same to them. */
#include "base/options.h"
#include "report/rule.h"
#include "tests/fuzz/parsers/parsers.h"

/* Returns what ranks would be told, or NULL if the text is refused. */
static char *pass_on(const char *text)
{
    setenv("MPIGUARD_OPTIONS", text, 1);
    char *passed = options_read_environment() && rules_configure() ? options_for_ranks() : NULL;
    for (struct option_setting *setting; (setting = option_settings); free(setting)) {
        option_settings = setting->next;
        free((char *)setting->value);
    }
    return passed;
}

bool fuzz_options(char *text, size_t size)
{
    (void)size;
    char folder[16];
    options_peek(text, "log-dir", folder, sizeof folder);
    char *once = pass_on(text);
    char *twice = once ? pass_on(once) : NULL;
    assert(!once || (twice && strcmp(once, twice) == 0));
    bool is_accepted = once;
    free(twice);
    free(once);
    return is_accepted;
}
