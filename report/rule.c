#include "report/rule.h"

#include "base/names.h"
#include "base/options.h"

#include <stdlib.h>
#include <string.h>

const struct rule_row rule_table[RULE_COUNT] = {
#define RULE(id, name, severity, initially, ...) {name, SEVERITY_##severity, __VA_ARGS__},
#include "report/rules.inc"
};

const char *const rule_names[RULE_COUNT + 1] = {
#define RULE(id, name, ...) name,
#include "report/rules.inc"
};

enum { OFF, ON };

bool rule_is_on[RULE_COUNT] = {
#define RULE(id, name, severity, initially, ...) initially,
#include "report/rules.inc"
};

static bool was_disabled[RULE_COUNT];

enum rule rule_find(const char *name)
{
    int index = name_index(name, rule_names);
    return index < 0 ? RULE_COUNT : index;
}

static bool switch_rule(const char *name, bool on)
{
    enum rule rule = rule_find(name);
    if (rule == RULE_COUNT && !name_equals(name, "all"))
        return complain("unknown rule '%s'; did you mean '%s'?", name,
                        name_nearest(name, rule_names));
    for (enum rule each = 0; each < RULE_COUNT; each++) {
        if (rule == each || rule == RULE_COUNT) {
            rule_is_on[each] = on;
            was_disabled[each] = !on;
        }
    }
    return true;
}

bool rules_configure(void)
{
    bool is_valid = true;
    for (const struct option_setting *setting = option_settings; setting; setting = setting->next) {
        if (setting->field != &options.enable && setting->field != &options.disable)
            continue;
        char *names = exit_if_null(strdup(setting->value));
        for (char *rest = names; rest && is_valid;) {
            const char *name = name_trim(strsep(&rest, ","));
            is_valid = !*name || switch_rule(name, setting->field == &options.enable);
        }
        free(names);
    }
    return is_valid;
}

bool rule_was_disabled(const char *name)
{
    enum rule rule = rule_find(name);
    return rule != RULE_COUNT && was_disabled[rule];
}

const char *severity_name(enum severity severity)
{
    return severity == SEVERITY_ERROR ? "error" : "warning";
}

bool severity_fails_run(enum severity severity)
{
    return options.fail_on == FAIL_ON_WARNING ||
           (options.fail_on == FAIL_ON_ERROR && severity == SEVERITY_ERROR);
}
