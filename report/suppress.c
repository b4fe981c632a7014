#include "report/suppress.h"

#include "base/options.h"
#include "report/rule.h"

static struct suppression *entries;

bool suppress_configure(void)
{
    for (const struct option_setting *setting = option_settings; setting; setting = setting->next)
        if (setting->field == &options.suppressions &&
            !suppressions_read(&entries, setting->value, rule_names))
            return false;
    return true;
}

void suppress_finding(json_t *finding)
{
    const struct suppression *entry = suppressions_match(entries, finding);
    if (entry)
        json_set_text(finding, "suppressed", entry->name);
}

const struct suppression *suppress_entries(void)
{
    return entries;
}
