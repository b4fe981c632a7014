/* Works out the type of a buffer argument from its source text. */
#include "state/memory/call_source.h"

#include "base/names.h"
#include "symbols/die_index.h"

#include <dwarf.h>
#include <limits.h>

enum { NESTING_MAX = 64 };

struct name {
    const char *text;
    size_t length;
};

/* The type of the part of the expression that has been read. */
struct value {
    Dwarf_Die type;
    unsigned subscripts; /* one array type has all of its dimensions */
};

static bool is_named(Dwarf_Die *die, struct name name)
{
    const char *own = dwarf_diename(die);
    return own && strlen(own) == name.length && memcmp(own, name.text, name.length) == 0;
}

static bool take_type_of(Dwarf_Die *die, struct value *value)
{
    value->subscripts = 0;
    if (!die_type(die, &value->type))
        return false;
    int tag = dwarf_tag(&value->type);
    return (tag != DW_TAG_reference_type && tag != DW_TAG_rvalue_reference_type) ||
           take_type_of(&value->type, value);
}

static unsigned count_children(Dwarf_Die *die, int tag, Dwarf_Die *first)
{
    unsigned count = 0;
    Dwarf_Die child;
    EACH_CHILD (child, die)
        if (dwarf_tag(&child) == tag && count++ == 0)
            *first = child;
    return count;
}

/* With several bases, the name may be in one that debug information leaves out. */
static bool take_member(struct value *value, struct name name)
{
    Dwarf_Die child;
    EACH_CHILD (child, &value->type)
        if (is_named(&child, name))
            return dwarf_tag(&child) == DW_TAG_member && take_type_of(&child, value);
    return count_children(&value->type, DW_TAG_inheritance, &child) == 1 &&
           take_type_of(&child, value) && take_member(value, name);
}

static bool take_vector_element(struct value *value)
{
    Dwarf_Die parameter, base;
    const char *name = dwarf_diename(&value->type);
    /* std::vector has one base, and a type for its elements and one for its allocator. */
    return name && text_starts_with(name, "vector<") &&
           count_children(&value->type, DW_TAG_inheritance, &base) == 1 &&
           count_children(&value->type, DW_TAG_template_type_parameter, &parameter) > 0 &&
           take_type_of(&parameter, value);
}

static bool take_target(struct value *value)
{
    int tag = dwarf_tag(&value->type);
    return (tag == DW_TAG_pointer_type || tag == DW_TAG_array_type) &&
           take_type_of(&value->type, value);
}

static bool take_subscript(struct value *value)
{
    Dwarf_Die range;
    if (dwarf_tag(&value->type) == DW_TAG_array_type &&
        ++value->subscripts < count_children(&value->type, DW_TAG_subrange_type, &range))
        return true;
    return take_target(value) || take_vector_element(value);
}

static Dwarf_Die *declaration_in(Dwarf_Die *scope, struct name name, int line)
{
    return die_variable_named(scope, name.text, name.length, line);
}

/* Inner declarations replace outer ones, and an inlined function sees none of its caller's. */
static Dwarf_Die *local_named(struct code_site *site, struct name name, int line)
{
    Dwarf_Die *found = NULL, *scope = &site->function;
    for (unsigned depth = 0; scope && depth <= NESTING_MAX; depth++) {
        if (dwarf_tag(scope) == DW_TAG_inlined_subroutine)
            found = NULL;
        found = declaration_in(scope, name, line) ?: found;
        scope = die_child_at(scope, site->pc);
    }
    return found;
}

/* Beyond the function, only C has no namespaces or modules that could hide a global's name. */
static bool take_variable(struct code_site *site, int line, struct name name, struct value *value)
{
    Dwarf_Die *variable = local_named(site, name, line);
    int language = dwarf_srclang(site->unit);
    if (!variable &&
        (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11))
        variable = declaration_in(site->unit, name, INT_MAX);
    if (variable)
        return take_type_of(variable, value);
    Dwarf_Die *this_pointer = local_named(site, (struct name){"this", strlen("this")}, INT_MAX);
    return this_pointer && take_type_of(this_pointer, value) && take_target(value) &&
           take_member(value, name);
}

static bool skip(const char **text, const char *prefix)
{
    bool is_there = text_starts_with(*text, prefix);
    *text += is_there ? strlen(prefix) : 0;
    return is_there;
}

static struct name skip_name(const char **text)
{
    struct name name = {*text, statement_name_length(*text)};
    *text += name.length;
    return name;
}

static bool skip_brackets(const char **text, char open, char close)
{
    if (**text != open)
        return false;
    for (unsigned depth = 0; **text;) {
        char letter = *(*text)++;
        depth += (letter == open) - (letter == close);
        if (depth == 0)
            break;
    }
    return true;
}

/* An array, a section and an element all lead to the same type. */
static bool read_fortran(const char *text, struct value *value)
{
    for (;;) {
        while (take_target(value))
            continue;
        skip_brackets(&text, '(', ')');
        if (!skip(&text, "%"))
            return !*text;
        if (!take_member(value, skip_name(&text)))
            return false;
    }
}

static bool read_c(const char *text, bool is_address, struct value *value)
{
    for (bool is_known = true; is_known;) {
        if (!is_address && skip(&text, ".data()"))
            return take_vector_element(value) && (!*text || *text == '+');
        if (skip_brackets(&text, '[', ']'))
            is_known = take_subscript(value);
        else if (skip(&text, "."))
            is_known = take_member(value, skip_name(&text));
        else if (skip(&text, "->"))
            is_known = take_target(value) && take_member(value, skip_name(&text));
        else
            return (!*text || *text == '+') && (is_address || take_target(value));
    }
    return false;
}

const struct source_type *expression_pointee(struct code_site *site, int line, const char *text)
{
    struct value value;
    bool is_address = skip(&text, "&");
    if (strchr(text, '?') || !take_variable(site, line, skip_name(&text), &value) ||
        !(site->is_fortran ? read_fortran(text, &value) : read_c(text, is_address, &value)))
        return NULL;
    while (dwarf_tag(&value.type) == DW_TAG_array_type &&
           !dwarf_hasattr(&value.type, DW_AT_GNU_vector))
        if (!take_target(&value))
            return NULL;
    const struct source_type *declared = source_type_of(&value.type);
    return declared && declared->size > 1 ? declared : NULL;
}
