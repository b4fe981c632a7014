#include "checks/evidence/paths.h"

#include "checks/evidence/callees.h"
#include "checks/evidence/statements.h"

enum { STEPS_MAX = 200000, ARM_STEPS_MAX = 24, CASES_MAX = 256 };

/* Whether the goal's stack has a frame within (low, high], called as this position was. */
static bool is_goal(const struct block_graph *graph, const struct position *position, uintptr_t low,
                    uintptr_t high)
{
    const struct stack *stack = graph->goal->stack;
    for (unsigned first = 0; stack && first < stack->depth; first++) {
        bool fits = (uintptr_t)stack->frames[first] - low - 1 < high - low;
        for (unsigned i = 1; fits && i <= position->depth && first + i < stack->depth; i++)
            fits = (uintptr_t)stack->frames[first + i] == position->returns[position->depth - i];
        if (fits)
            return true;
    }
    return false;
}

static void arrive(struct block_graph *graph, struct block *block, const struct position *position)
{
    block->ends |= ARRIVES;
    if (graph->arrival.pc)
        values_join(&graph->arrival.values, &position->values);
    else
        graph->arrival = *position;
}

/* False if that leaves the program's code. */
static bool go_back(struct position *position, bool was_followed)
{
    if (!position->depth ||
        code_owner_at(position->returns[position->depth - 1]) != CODE_OF_PROGRAM)
        return false;
    position->pc = position->returns[--position->depth];
    values_return(&position->values, was_followed);
    values_find_frame(&position->values, position->pc);
    return true;
}

static void pass_over(struct block_graph *graph, struct block *block, struct position *position,
                      enum callee_kind kind)
{
    if (kind == CALLEE_NEVER_CALLED)
        return;
    block->may_wait |= kind == CALLEE_UNKNOWN;
    if (kind == CALLEE_FENCE)
        block->has_fence |= values_fence(&position->values);
    bool is_given_flag = values_argument(&position->values) & FROM_ATOMIC;
    if (!go_back(position, false)) {
        block->ends |= LEAVES_BY_CALL;
        block->may_wait |= is_given_flag;
        return;
    }
    if (is_goal(graph, position, position->pc - 1, position->pc)) {
        block->may_wait |= is_given_flag && graph->goal->kind == POINT_CALL;
        arrive(graph, block, position);
        if (graph->goal->kind != POINT_ACCESS)
            return;
    }
    if (kind != CALLEE_SEEN)
        blocks_go_to(graph, block, position);
}

/* Of a switch. Its entries are addresses, or distances from the table or from an anchor. */
struct table {
    uintptr_t address, anchor, loaded_at;
    register_set entry;
    uint8_t entry_bytes, scale;
    bool is_signed;
};

/* Notes where a block loads an entry, and where it adds that to an address within the code. */
static void find_table(struct table *table, const struct position *position,
                       const struct step *step)
{
    const struct value *base = &position->values.registers[step->base];
    if (step->loads && step->index != STEP_NO_REGISTER) {
        uintptr_t address = values_table(&position->values, step);
        if (step->bytes >= sizeof(int32_t) || (address && !table->address))
            *table = (struct table){address, .loaded_at = position->pc, step->targets, step->bytes,
                                    .is_signed = step->is_signed};
    } else if (table->address && step->kind == STEP_ADDRESS &&
               REGISTER_BIT(step->index) == table->entry && base->kind == VALUE_NUMBER &&
               base->number != (int64_t)table->address) {
        table->anchor = base->number;
        table->scale = step->scale;
        table->is_signed |= step->is_signed;
    }
}

static uintptr_t case_of(const struct table *table, int64_t entry)
{
    unsigned unused = table->is_signed ? 64 - 8 * table->entry_bytes : 0;
    if (table->anchor)
        return table->anchor +
               ((uint64_t)((int64_t)((uint64_t)entry << unused) >> unused) << table->scale);
    return table->entry_bytes == sizeof(void *) ? (uintptr_t)entry
                                                : table->address + (int32_t)entry;
}

/* A table without an anchor ends with the first entry that leads out of the function. */
static bool follow_switch(struct block_graph *graph, struct block *block, struct position *position,
                          const struct table *table)
{
    uintptr_t function = function_at(position->pc);
    unsigned count = 0, cases = table->anchor ? arch_count_cases(table->loaded_at) : CASES_MAX;
    if (!table->anchor && table->entry_bytes < sizeof(int32_t))
        return false;
    for (int64_t entry; count < cases && count < CASES_MAX; count++) {
        if (!read_number(table->address + (uintptr_t)count * table->entry_bytes, table->entry_bytes,
                         &entry))
            break;
        position->pc = case_of(table, entry);
        if (!function || function_at(position->pc) != function)
            break;
        blocks_go_to(graph, block, position);
    }
    return count > 0 && (table->anchor ? count == cases : count < CASES_MAX);
}

/* The code of a call that is already under way is being followed anyway. */
static bool is_recursive(const struct position *position, uintptr_t return_address)
{
    for (unsigned i = 0; i < position->depth; i++)
        if (position->returns[i] == return_address)
            return true;
    return false;
}

/* The last word that a block has loaded. Without the linker's stubs, it may be an import's slot. */
struct loaded {
    uintptr_t from;
    register_set into;
};

static void transfer(struct block_graph *graph, struct block *block, struct position *position,
                     const struct step *step, const struct table *table, struct loaded loaded)
{
    struct value target = {(int64_t)step->target, VALUE_NUMBER, 0};
    bool is_absolute = step->base == STEP_NO_REGISTER && step->index == STEP_NO_REGISTER;
    uintptr_t slot = step->loads && is_absolute ? step->displacement : 0;
    if (slot)
        read_number(slot, sizeof(void *), &target.number);
    else if (!step->target)
        target = values_step(&position->values, position->pc, step, 0);
    if (!step->loads && step->sources & loaded.into)
        slot = loaded.from;
    bool is_switch = step->kind == STEP_JUMP && !step->target && table->address;
    block->may_wait |= (target.origins & (is_switch ? FROM_FLAG : FROM_ATOMIC)) != 0;
    if (is_switch || (step->kind == STEP_JUMP && target.kind != VALUE_NUMBER)) {
        graph->is_lost |= !follow_switch(graph, block, position, table);
        return;
    }
    enum callee_kind kind = step->target                      ? CALLEE_OF_PROGRAM
                            : target.kind == VALUE_NUMBER     ? callee_kind_of(target.number, slot)
                            : statement_deletes(position->pc) ? CALLEE_HARMLESS
                                                              : CALLEE_UNKNOWN;
    if (step->kind == STEP_CALL) {
        if (position->depth == STACK_MAX_DEPTH) {
            graph->is_lost = true;
            return;
        }
        if (kind == CALLEE_OF_PROGRAM && is_recursive(position, step->next))
            kind = CALLEE_HARMLESS;
        position->returns[position->depth++] = step->next;
        values_call(&position->values);
    }
    position->pc = target.number;
    if (kind == CALLEE_OF_PROGRAM)
        blocks_go_to(graph, block, position);
    else
        pass_over(graph, block, position, kind);
}

/* The addresses that straight code passes through from `at`, and how many. */
static unsigned trace_arm(uintptr_t at, uintptr_t addresses[ARM_STEPS_MAX])
{
    unsigned count = 0;
    while (at && count < ARM_STEPS_MAX) {
        struct step step = arch_step_at(addresses[count++] = at);
        at = step.kind == STEP_JUMP ? step.target : step.kind < STEP_FENCE ? step.next : 0;
    }
    return count;
}

/* A branch whose two ways meet again at once only chooses values, as when a thread counts how often
 * it has met another. Moves the position to where they meet. */
static bool skip_choice(struct position *position, const struct step *branch, unsigned origins)
{
    uintptr_t arms[2][ARM_STEPS_MAX];
    unsigned lengths[] = {trace_arm(branch->next, arms[0]), trace_arm(branch->target, arms[1])};
    for (unsigned i = 0; i < lengths[0] * lengths[1]; i++) {
        unsigned ends[] = {i / lengths[1], i % lengths[1]};
        if (arms[0][ends[0]] != arms[1][ends[1]])
            continue;
        struct values other = position->values;
        for (unsigned arm = 0; arm < 2; arm++) {
            for (const uintptr_t *at = arms[arm]; at < arms[arm] + ends[arm]; at++) {
                struct step step = arch_step_at(*at);
                values_step(arm ? &other : &position->values, *at, &step, origins);
            }
        }
        values_join(&position->values, &other);
        position->pc = arms[0][ends[0]];
        return true;
    }
    return false;
}

static void branch(struct block_graph *graph, struct block *block, struct position *position,
                   const struct step *step)
{
    struct value test = values_step(&position->values, position->pc, step, 0);
    bool is_fixed = !test.origins || (!(test.origins & (FROM_SHARED | FROM_FLAG)) &&
                                      statement_reads(position->pc, false) == READS_SETTINGS);
    if (test.origins & FROM_FLAG) {
        if (skip_choice(position, step, test.origins & FROM_FLAG)) {
            blocks_go_to(graph, block, position);
            return;
        }
        block->may_wait = true;
    }
    block->tests_shared = test.origins & FROM_SHARED;
    block->tests_progress = test.origins & (FROM_PROGRESS | FROM_OFFSET);
    bool is_known = is_fixed && test.kind == VALUE_NUMBER;
    for (unsigned is_taken = 0; is_taken < 2; is_taken++) {
        position->pc = is_taken ? step->target : step->next;
        if (!is_known || is_taken == test.number)
            blocks_go_to(graph, block, position);
    }
}

static void run(struct block_graph *graph, struct block *block)
{
    struct position position = block->start;
    struct table table = {0};
    struct loaded loaded = {0};
    while (graph->steps++ < STEPS_MAX) {
        struct step step = arch_step_at(position.pc);
        find_table(&table, &position, &step);
        switch (step.kind) {
        case STEP_BRANCH:
            branch(graph, block, &position, &step);
            return;
        case STEP_JUMP:
        case STEP_CALL:
            transfer(graph, block, &position, &step, &table, loaded);
            return;
        case STEP_RETURN:
            if (go_back(&position, true))
                blocks_go_to(graph, block, &position);
            else
                block->ends |= RETURNS;
            return;
        case STEP_PROBE:
            position.values.probed = step.is_atomic ? PROBED_ATOMIC : PROBED_ACCESS;
            position.pc = step.target;
            if (!is_goal(graph, &position, step.next, step.target))
                continue;
            arrive(graph, block, &position);
            blocks_go_to(graph, block, &position);
            return;
        case STEP_FENCE:
            block->has_fence |= values_fence(&position.values);
            position.pc = step.next;
            continue;
        case STEP_TRAP:
            return;
        case STEP_OPAQUE:
            block->may_wait = true;
            graph->is_lost |= !step.next;
            values_step(&position.values, position.pc, &step, 0);
            position.pc = step.next;
            if (step.next)
                blocks_go_to(graph, block, &position);
            return;
        default:
            loaded.into &= ~step.targets;
            if (step.loads && step.kind == STEP_ADD && step.bytes == sizeof(void *))
                loaded = (struct loaded){values_address(&position.values, &step), step.targets};
            values_step(&position.values, position.pc, &step, 0);
            position.pc = step.next;
        }
    }
    graph->is_lost = true;
}

/* A routine's last call leaves no frame of the program's, nor does the barrier that follows it. */
static unsigned ends_without_frame(const struct point *goal)
{
    if (goal->kind == POINT_END || goal->kind == POINT_SYNC)
        return LEAVES_BY_CALL | RETURNS;
    bool has_frame =
        goal->stack->depth && code_owner_at((uintptr_t)goal->stack->frames[0]) == CODE_OF_PROGRAM;
    return has_frame ? 0 : LEAVES_BY_CALL;
}

enum paths paths_follow(struct position *position, const struct point *to)
{
    struct block_graph graph = {.goal = to};
    values_pass_point(&position->values, to->holds_lock);
    blocks_go_to(&graph, NULL, position);
    for (bool has_run = true; has_run && !graph.is_lost;) {
        has_run = false;
        for (struct block *block = graph.blocks; block; block = block->hh.next) {
            if (block->is_due && !graph.is_lost) {
                block->is_due = false;
                has_run = true;
                run(&graph, block);
            }
        }
    }
    enum paths paths = blocks_judge(&graph, ends_without_frame(to));
    *position = graph.arrival;
    position->pc = graph.is_lost ? 0 : position->pc;
    blocks_free(&graph);
    return paths;
}

bool position_after(const struct point *point, struct position *position)
{
    *position = (struct position){0};
    if (point->kind == POINT_BEGIN) {
        position->pc = (uintptr_t)point->function ?: function_passed_at((uintptr_t)point->made_at);
        position->values.registers[STEP_ARGUMENT] = (struct value){
            (intptr_t)point->argument, point->argument ? VALUE_NUMBER : VALUE_UNKNOWN, FROM_MEMORY};
        position->pc = code_owner_at(position->pc) == CODE_OF_NOBODY ? 0 : position->pc;
    } else if (point->stack) {
        const void *const *frames = point->stack->frames;
        unsigned first = 0, end;
        while (first < point->stack->depth &&
               code_owner_at((uintptr_t)frames[first]) > CODE_OF_PROGRAM)
            first++;
        for (end = first; end < point->stack->depth; end++)
            if (code_owner_at((uintptr_t)frames[end]) != CODE_OF_PROGRAM)
                break;
        while (end > first + 1)
            position->returns[position->depth++] = (uintptr_t)frames[--end];
        position->pc = end > first ? (uintptr_t)frames[first] : 0;
        position->values.probed = point->kind == POINT_ACCESS ? PROBED_ACCESS : PROBED_NOTHING;
    }
    if (position->pc)
        values_find_frame(&position->values, position->pc);
    return position->pc;
}
