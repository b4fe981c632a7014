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

/* A jump that goes through a table has just loaded an entry. The table ends with the function. */
static bool follow_switch(struct block_graph *graph, struct block *block, struct position *position,
                          uintptr_t table, unsigned entry_bytes)
{
    uintptr_t function = function_at(position->pc);
    unsigned count = 0;
    for (int64_t entry; count < CASES_MAX; count++) {
        if (!read_number(table + (uintptr_t)count * entry_bytes, entry_bytes, &entry))
            break;
        position->pc = entry_bytes == sizeof(void *) ? (uintptr_t)entry : table + (int32_t)entry;
        if (!function || function_at(position->pc) != function)
            break;
        blocks_go_to(graph, block, position);
    }
    return count > 0 && count < CASES_MAX;
}

/* The code of a call that is already under way is being followed anyway. */
static bool is_recursive(const struct position *position, uintptr_t return_address)
{
    for (unsigned i = 0; i < position->depth; i++)
        if (position->returns[i] == return_address)
            return true;
    return false;
}

struct table {
    uintptr_t address;
    unsigned entry_bytes;
};

static void transfer(struct block_graph *graph, struct block *block, struct position *position,
                     const struct step *step, struct table table)
{
    struct value target = {(int64_t)step->target, VALUE_NUMBER, 0};
    bool is_absolute = step->base == STEP_NO_REGISTER && step->index == STEP_NO_REGISTER;
    uintptr_t slot = step->loads && is_absolute ? step->displacement : 0;
    if (slot)
        read_number(slot, sizeof(void *), &target.number);
    else if (!step->target)
        target = values_step(&position->values, position->pc, step, 0);
    bool is_switch = step->kind == STEP_JUMP && !step->target && table.address;
    block->may_wait |= (target.origins & (is_switch ? FROM_FLAG : FROM_ATOMIC)) != 0;
    if (is_switch || (step->kind == STEP_JUMP && target.kind != VALUE_NUMBER)) {
        graph->is_lost |= !follow_switch(graph, block, position, table.address, table.entry_bytes);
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
    struct value flags = position->values.registers[STEP_FLAGS];
    bool is_fixed = !flags.origins || (!(flags.origins & (FROM_SHARED | FROM_FLAG)) &&
                                       statement_reads(position->pc, false) == READS_SETTINGS);
    if (flags.origins & FROM_FLAG) {
        if (skip_choice(position, step, flags.origins & FROM_FLAG)) {
            blocks_go_to(graph, block, position);
            return;
        }
        block->may_wait = true;
    }
    block->tests_shared = flags.origins & FROM_SHARED;
    block->tests_progress = flags.origins & FROM_PROGRESS;
    bool is_known = is_fixed && flags.kind == VALUE_NUMBER && step->condition;
    unsigned sign = flags.number < 0 ? IF_NEGATIVE : flags.number ? IF_POSITIVE : IF_ZERO;
    for (unsigned is_taken = 0; is_taken < 2; is_taken++) {
        position->pc = is_taken ? step->target : step->next;
        if (!is_known || is_taken == !!(step->condition & sign))
            blocks_go_to(graph, block, position);
    }
}

static void run(struct block_graph *graph, struct block *block)
{
    struct position position = block->start;
    struct table table = {0};
    while (graph->steps++ < STEPS_MAX) {
        struct step step = arch_step_at(position.pc);
        if (step.loads && step.index != STEP_NO_REGISTER && step.bytes >= sizeof(int32_t))
            table = (struct table){values_table(&position.values, &step), step.bytes};
        switch (step.kind) {
        case STEP_BRANCH:
            branch(graph, block, &position, &step);
            return;
        case STEP_JUMP:
        case STEP_CALL:
            transfer(graph, block, &position, &step, table);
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
            position.pc = step.next;
            if (step.next)
                blocks_go_to(graph, block, &position);
            return;
        default:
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
