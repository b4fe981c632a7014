/* The variables of all the blocks and inlined calls in a function. Those that are alike in place
 * and type are listed once: an optimiser gives many blocks the same slots. libdw must be locked. */
#pragma once

#include "base/intervals.h"
#include "base/vector.h"

#include <elfutils/libdw.h>

struct block_variable {
    uint64_t likeness;
    struct interval code; /* outside of which it has no place */
    Dwarf_Die die;
    bool may_be_array;
};

struct block_variables {
    VECTOR(struct block_variable) distinct;
};

/* The answer is never freed. */
const struct block_variables *block_variables_of(Dwarf_Die *function);

/* Whether the entry may stand for an array on the stack, going by all but its place. */
bool variable_may_be_array(Dwarf_Die *die);
