#include "report/rule.h"

#include "base/names.h"
#include "base/option_table.h"
#include "base/options.h"

#include <stdlib.h>
#include <string.h>

const struct rule_row rule_table[RULE_COUNT] = {
#define RULE(id, name, severity, initially, ...) {name, SEVERITY_##severity, __VA_ARGS__},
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
    enum rule rule = 0;
    while (rule < RULE_COUNT && !name_equals(rule_table[rule].name, name))
        rule++;
    return rule;
}

const char *rule_nearest_name(const char *typed)
{
    struct nearest_name nearest = {.typed = typed};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        nearest_name_consider(&nearest, rule_table[rule].name);
    return nearest.best;
}

static bool switch_rule(const char *name, bool on)
{
    enum rule rule = rule_find(name);
    if (rule == RULE_COUNT && !name_equals(name, "all"))
        return complain("unknown rule '%s'; did you mean '%s'?", name, rule_nearest_name(name));
    for (enum rule each = 0; each < RULE_COUNT; each++) {
        if (rule == each || rule == RULE_COUNT) {
            rule_is_on[each] = on;
            was_disabled[each] = !on;
        }
    }
    return true;
}

static bool switch_rules(const char *list, bool on)
{
    char *names = strdup(list);
    bool is_valid = names || complain("out of memory");
    for (char *rest = names; rest && is_valid;) {
        const char *name = name_trim(strsep(&rest, ","));
        is_valid = !*name || switch_rule(name, on);
    }
    free(names);
    return is_valid;
}

bool rules_configure(void)
{
    for (const struct option_setting *setting = option_settings; setting; setting = setting->next) {
        bool on = strcmp(setting->row->name, "enable") == 0;
        if ((on || strcmp(setting->row->name, "disable") == 0) && !switch_rules(setting->value, on))
            return false;
    }
    return true;
}

bool rule_was_disabled(enum rule rule)
{
    return was_disabled[rule];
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
