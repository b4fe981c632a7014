/* The stack variables of a scope, indexed by their places. A scope may have thousands of variables
 * and of call sites, so all its sites share one set. A set never changes, and is never freed. libdw
 * must be locked for the functions here. */
#pragma once

#include "base/intervals.h"
#include "base/vector.h"
#include "state/memory/source_type.h"

#include <elfutils/libdw.h>

/* What the offset of a variable counts from. */
enum local_origin { ORIGIN_FRAME_BASE, ORIGIN_SP, ORIGIN_FP, ORIGIN_COUNT };

/* Is added to each offset, since an interval has no sign. */
#define LOCAL_OFFSET_BIAS ((uintptr_t)1 << 62)

/* One place of a variable. */
struct local {
    struct interval_node offsets;
    struct interval code; /* in which it has that place */
    Dwarf_Die die;
    struct variable variable;
    enum local_origin origin;
};

struct local_set {
    VECTOR(struct local) locals; /* in the order of their declarations */
    struct intervals by_origin[ORIGIN_COUNT];
    bool has_unplaced_array;
    VECTOR(Dwarf_Die) moving_arrays; /* whose places depend on the code */
    VECTOR(Dwarf_Die) unreadable;    /* whose lists of places libdw cannot read to the end */
};

const struct local_set *local_set_of_scope(Dwarf_Die *scope);
/* Of all blocks and inlined calls in a function. Variables that are alike in place and type are
 * listed once: an optimiser gives many blocks the same slots. */
const struct local_set *local_set_of_blocks(Dwarf_Die *function);
/* A new set with the places that the `unreadable` variables have at `pc`. */
const struct local_set *local_set_of_unreadable(const struct local_set *set, Dwarf_Addr pc);

/* Whether each variable that may be an array on the stack has a known place at `pc`. */
bool local_set_places_every_array(const struct local_set *set, Dwarf_Addr pc);

/* The one operation of a location at `pc`, or NULL. Anything longer is not plain memory. */
const Dwarf_Op *location_only_operation(Dwarf_Die *die, unsigned name, Dwarf_Addr pc);
