/* The rules of rules.inc: their ids and texts, and which of them are switched on. */
#pragma once

#include <stdbool.h>

enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

enum rule {
#define RULE(id, ...) RULE_##id,
#include "report/rules.inc"
    RULE_COUNT,
};

/* A list of rules, which RULE_COUNT ends. */
#define RULES(...) ((const enum rule[]){__VA_ARGS__, RULE_COUNT})

extern bool rule_is_on[RULE_COUNT];

/* Cheap enough for the hot path. */
static inline bool rule_enabled(enum rule rule)
{
    return rule_is_on[rule];
}

struct rule_row {
    const char *name;
    enum severity severity;
    const char *summary;
    const char *help;
};

extern const struct rule_row rule_table[RULE_COUNT];
extern const char *const rule_names[RULE_COUNT + 1]; /* ends with NULL */

/* RULE_COUNT if there is none. */
enum rule rule_find(const char *name);

/* Applies the options enable and disable. Prints the cause and returns false on a wrong name. */
bool rules_configure(void);
/* Unlike !rule_enabled, false for a rule that is only off by default, or is unknown. */
bool rule_was_disabled(const char *name);

const char *severity_name(enum severity severity);
bool severity_fails_run(enum severity severity);
