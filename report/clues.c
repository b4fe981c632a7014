#include "report/clues.h"

#include "base/hashing.h"
#include "base/json.h"
#include "base/names.h"
#include "report/rule.h"

/* How much of a stack must be equal. */
enum extent {
    NO_STACK,
    SAME_LINE,
    SAME_SITE,       /* the line, and the function that calls its own: one routine, many fields */
    SAME_CALL,       /* the top three frames */
    SAME_ALLOCATION, /* every instruction */
    SAME_PASS, /* lines close to each other, in a function other than main, with the same callers */
    SAME_ARRAY, /* the function, and the array in which the source line stores its request */
    LAST_CALL,  /* the line of the newest call of a history, or of those before waits and queries */
};

/* All but `kind` and `detail` are patterns. A row without a kind ties only findings of one rule. */
struct clue_row {
    const char *rules;
    enum clue_role role;
    const char *kind;
    enum extent extent;
    const char *label;  /* of the related stacks that it reads; NULL for the finding's own */
    const char *says;   /* the headline or a detail must match this */
    const char *detail; /* the key includes a detail from these words on */
    bool has_headline;  /* the key includes the headline */
};

#define BAD_ARGUMENT "invalid-@(argument|handle|reduction)|freed-handle|uncommitted-datatype"
#define BAD_DATA BAD_ARGUMENT "|buffer-overflow|buffer-type"
#define REFUSED BAD_ARGUMENT "|invalid-buffer|request-misuse|rma-epoch|mpi-error"
#define MISMATCH "truncation|type-mismatch|collective-mismatch"
#define TOO_EARLY "buffer-overlap|buffer-in-use|freed-in-use|request-misuse"
#define HANG "deadlock|stall"
#define QUERIES                                                                                    \
    "MPI_@(Abort|Error_*|Comm_rank|Comm_size|Wtime|Initialized|Finalized|Get_*|Wait|Test)*"

static const struct clue_row rows[] = {
    /* An operation is never completed, so all that touches its buffer comes too early. */
    {"pending-request", CLUE_EXPLAINS, .kind = "operation", SAME_SITE},
    {TOO_EARLY, CLUE_FOLLOWS, .kind = "operation", SAME_SITE, "*started here"},
    {"freed-in-use", CLUE_FOLLOWS, .kind = "operation", SAME_SITE},
    {TOO_EARLY, CLUE_FOLLOWS, .kind = CLUE_UNFINISHED, SAME_CALL, "*started here"},
    {"rma-race", CLUE_FOLLOWS, .kind = CLUE_UNFINISHED, SAME_CALL, "conflicting*"},
    {TOO_EARLY, CLUE_SHARES, .kind = "pending", SAME_SITE, "*started here"},
    {"unreceived-message", CLUE_EXPLAINS, .kind = "near miss", SAME_CALL, "*"},
    {"pending-request", CLUE_FOLLOWS, .kind = "near miss", SAME_CALL},

    /* MPI_Finalize comes before the calls that would have cleaned up. */
    {"use-after-finalize", CLUE_EXPLAINS, .kind = "wait", SAME_CALL, "finalized here",
     "MPI_@(Wait|Test|Request_free)*"},
    {"pending-request", CLUE_FOLLOWS, .kind = "wait", SAME_CALL, "finalized here"},
    {"use-after-finalize", CLUE_EXPLAINS, .kind = "receive", NO_STACK,
     .says = "MPI_*@([Rr]ecv|robe) *"},
    {"unreceived-message", CLUE_FOLLOWS, .kind = "receive", NO_STACK},
    {"use-after-finalize", CLUE_SHARES, .extent = SAME_CALL, "finalized here"},
    {"use-before-init", CLUE_SHARES, .extent = NO_STACK},
    {"thread-level", CLUE_SHARES, .extent = SAME_CALL, "started here"},

    /* One call is wrong, and so its peer disagrees, waits in vain, or fails. */
    {BAD_DATA, CLUE_EXPLAINS, .kind = "data", SAME_CALL},
    {MISMATCH, CLUE_FOLLOWS, .kind = "data", SAME_CALL},
    {MISMATCH, CLUE_FOLLOWS, .kind = "data", SAME_CALL, "sent here|rank*"},
    {REFUSED, CLUE_EXPLAINS, .kind = "refusal", SAME_CALL},
    {HANG, CLUE_FOLLOWS, .kind = "refusal", SAME_CALL},
    {HANG, CLUE_FOLLOWS, .kind = "refusal", SAME_CALL, "blocked in*"},
    {"invalid-handle|missing-finalize", CLUE_FOLLOWS, .kind = "refusal", SAME_CALL, "*failed here"},
    {"handle-leak", CLUE_FOLLOWS, .kind = CLUE_UNFREED, SAME_CALL},
    {REFUSED "|" MISMATCH, CLUE_EXPLAINS, .kind = "last call", SAME_LINE},
    {"crash", CLUE_FOLLOWS, .kind = "last call", LAST_CALL, "*last MPI calls*",
     "*calls MPI_Abort*"},
    {BAD_DATA "|" MISMATCH "|invalid-buffer|request-misuse|buffer-alias|rma-@(epoch|bounds)",
     CLUE_EXPLAINS, .kind = "failure", SAME_CALL},
    {"collective-mismatch", CLUE_EXPLAINS, .kind = "failure", SAME_CALL, "rank*"},
    {"pending-request", CLUE_EXPLAINS, .kind = "failure", SAME_CALL, "finalized here"},
    {"mpi-error|crash", CLUE_FOLLOWS, .kind = "failure", SAME_CALL},

    /* MPI has delivered to or from memory that is not the program's, and the rank dies at once. */
    {"buffer-overflow|invalid-buffer", CLUE_EXPLAINS, .kind = "delivery", SAME_LINE,
     .says = "MPI_!(*[Ss]end) @(reads|writes|may write) *"},
    {"crash", CLUE_FOLLOWS, .kind = "delivery", LAST_CALL, "*last MPI calls*"},

    /* MPI was given heap memory that is not the program's, and the heap is then found damaged. */
    {"buffer-overflow", CLUE_EXPLAINS, .kind = "damage", NO_STACK,
     .says = "MPI_* write* past the end*"},
    {"freed-in-use|invalid-buffer", CLUE_EXPLAINS, .kind = "damage", NO_STACK,
     .says = "* releases *|* writes to freed memory"},
    {"crash", CLUE_FOLLOWS, .kind = "damage", NO_STACK,
     .says = "@(free|malloc|realloc|munmap_chunk)[(]*|*corrupted*|double free*"},

    /* One object is used again and again in the same wrong state. */
    {"freed-in-use", CLUE_EXPLAINS, .kind = "release", SAME_CALL},
    {"invalid-buffer|memcheck", CLUE_FOLLOWS, .kind = "release", SAME_CALL,
     "@(freed|unmapped) here"},
    {"invalid-buffer|memcheck", CLUE_SHARES, .kind = "freed", SAME_CALL, "@(freed|unmapped) here"},
    {"freed-handle", CLUE_SHARES, .extent = SAME_CALL, "@(freed|completed|received) here"},
    {"uncommitted-datatype", CLUE_SHARES, .extent = SAME_CALL, "*created here"},
    {"invalid-handle", CLUE_SHARES, .extent = SAME_CALL, "*@(failed|returned it) here"},
    {"rma-epoch", CLUE_SHARES, .extent = SAME_CALL, "epoch * here|window created here"},
    {"rma-race", CLUE_SHARES, .extent = SAME_CALL},
    {"rma-race", CLUE_SHARES, .extent = SAME_CALL, "conflicting*"},
    {"uninit-payload", CLUE_EXPLAINS, .kind = "unwritten", SAME_CALL},
    {"uninit-payload", CLUE_FOLLOWS, .kind = "unwritten", SAME_CALL, "*sent here"},
    {"uninit-payload", CLUE_SHARES, .extent = SAME_ALLOCATION, "allocated here"},
    {"uninit-payload", CLUE_SHARES, .extent = NO_STACK, .detail = ", in `"},
    {"buffer-overflow", CLUE_SHARES, .extent = SAME_ALLOCATION, "allocated here",
     .detail = ": runs "},
    {"buffer-overflow", CLUE_SHARES, .extent = NO_STACK, .says = "*end of `*", .detail = ": runs "},

    /* The requests of one exchange lack one wait. */
    {"pending-request", CLUE_SHARES, .kind = "array", SAME_ARRAY},
    {"pending-request", CLUE_SHARES, .kind = "pass", SAME_PASS},

    /* One wrong line is reached by several callers. */
    {"buffer-type", CLUE_SHARES, .extent = SAME_LINE, .has_headline = true},
    {"pending-request|handle-leak|potential-deadlock|unreceived-message|" MISMATCH, CLUE_SHARES,
     .extent = SAME_SITE, .has_headline = true},
};

/* Patterns are slow on long texts, and those that the rows look for are short. */
static bool matches(const char *text, const char *patterns)
{
    return text && patterns && strlen(text) < 512 && text_matches(text, patterns);
}

/* A bit for each row that applies. It is kept, since a report may have thousands of findings. */
static uint64_t rows_of(enum rule rule)
{
    static _Atomic uint64_t known[RULE_COUNT];
    _Static_assert(LENGTH_OF(rows) < 64, "the last bit says that the others are known");
    uint64_t bits = known[rule];
    for (size_t i = 0; !(bits >> 63) && i < LENGTH_OF(rows); i++)
        bits |= (uint64_t)matches(rule_table[rule].name, rows[i].rules) << i;
    return known[rule] = bits | 1ull << 63;
}

static uint64_t hash_line(uint64_t hash, const json_t *frame)
{
    json_int_t line = json_get_integer(frame, "line");
    return line ? hash_number(hash_text(hash, json_get_text(frame, "file")), line)
                : hash_text(hash_text(hash, json_get_text(frame, "object")),
                            json_get_text(frame, "offset"));
}

static const char *function_at(const json_t *stack, size_t index)
{
    return json_get_text(json_array_get(stack, index), "function");
}

static uint64_t hash_stack(uint64_t hash, const json_t *stack, enum extent extent)
{
    size_t depth = extent == SAME_CALL ? 3 : extent == SAME_ALLOCATION ? SIZE_MAX : 1;
    for (size_t i = 0; i < json_array_size(stack) && i < depth; i++) {
        hash = hash_line(hash, json_array_get(stack, i));
        if (extent == SAME_ALLOCATION)
            hash = hash_text(hash, json_get_text(json_array_get(stack, i), "offset"));
    }
    return extent == SAME_SITE ? hash_text(hash, function_at(stack, 1)) : hash;
}

/* A stack that is cut short, or shows only an interpreter, is the same for many buffers. */
static bool tells_buffers_apart(const json_t *stack, const json_t *finding)
{
    const json_t *own = json_object_get(finding, "stack");
    return strcmp(function_at(stack, json_array_size(stack) - 1),
                  function_at(own, json_array_size(own) - 1)) == 0;
}

static bool says(const json_t *finding, const char *pattern)
{
    JSON_EACH (detail, json_object_get(finding, "details"))
        if (matches(json_string_value(detail), pattern))
            return true;
    return matches(json_get_text(finding, "message"), pattern);
}

static const char *detail_from(const json_t *finding, const char *words)
{
    const char *found = NULL;
    JSON_EACH (detail, json_object_get(finding, "details"))
        found = found ?: strstr(json_string_value(detail) ?: "", words);
    return found;
}

static void add(clue_list *clues, uint64_t key, enum clue_role role)
{
    (void)VECTOR_PUSH(clues, (struct clue){key, role});
}

static void add_of_history(clue_list *clues, uint64_t key, const json_t *calls)
{
    JSON_EACH (call, calls) {
        add(clues, hash_line(key, call), CLUE_FOLLOWS);
        if (!matches(json_get_text(call, "function"), QUERIES))
            break;
    }
}

static void add_of_pass(clue_list *clues, uint64_t key, const json_t *stack)
{
    enum { NEAR_LINES = 8 };
    json_int_t line = json_get_integer(json_array_get(stack, 0), "line");
    if (!line || json_array_size(stack) < 2 || matches(function_at(stack, 0), "<module>"))
        return;
    key = hash_text(key, function_at(stack, 0));
    for (size_t i = 1; i < 3; i++)
        key = hash_line(key, json_array_get(stack, i));
    add(clues, hash_number(key, line / NEAR_LINES), CLUE_SHARES);
    add(clues, hash_number(key, line / NEAR_LINES + 1), CLUE_SHARES);
}

/* The request is the last argument in C, as in `&requests[n++]`, and the last but one in Fortran.
 * Returns the length of the array's name, or 0 if the argument is no element of one. */
static size_t find_request_array(const char *source, bool is_fortran, const char **name)
{
    const char *at = strcasestr(source, "MPI_"), *arguments[2] = {"", ""};
    int depth = 0;
    for (at = strchr(at ?: "", '(') ?: ""; *at; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth == 0)
            break;
        if (depth == 1 && *at == ',') {
            arguments[1] = arguments[0];
            arguments[0] = at + 1;
        }
    }
    *name = arguments[is_fortran] + strspn(arguments[is_fortran], " \t\n&");
    size_t length = strcspn(*name, " \t\n[(+,)");
    char next = (*name)[length + strspn(*name + length, " ")];
    return *at && next && strchr("[(+", next) ? length : 0;
}

static void add_of_array(clue_list *clues, uint64_t key, const json_t *stack)
{
    const json_t *frame = json_array_get(stack, 0);
    const char *name, *file = json_get_text(frame, "file");
    size_t length =
        find_request_array(json_get_text(frame, "source"), matches(file, "*.[fF]*"), &name);
    key = hash_text(hash_text(key, file), function_at(stack, 0));
    if (length)
        add(clues, XXH64(name, length, key), CLUE_SHARES);
}

static void add_of_stack(clue_list *clues, const struct clue_row *row, uint64_t key,
                         const json_t *finding, const json_t *holder)
{
    const json_t *stack = json_object_get(holder, "stack");
    if (row->extent == LAST_CALL)
        add_of_history(clues, key, stack);
    else if (row->extent == SAME_PASS)
        add_of_pass(clues, key, stack);
    else if (row->extent == SAME_ARRAY)
        add_of_array(clues, key, stack);
    else if (json_array_size(stack) &&
             (row->extent != SAME_ALLOCATION || tells_buffers_apart(stack, finding)))
        add(clues, hash_stack(key, stack, row->extent), row->role);
}

static void add_of_row(clue_list *clues, const struct clue_row *row, const json_t *finding)
{
    const char *rule = json_get_text(finding, "rule"), *detail = "";
    if ((row->says && !says(finding, row->says)) ||
        (row->detail && !(detail = detail_from(finding, row->detail))))
        return;
    uint64_t key = hash_text(hash_text(0, row->kind ?: rule), detail);
    if (row->has_headline)
        key = hash_text(key, json_get_text(finding, "message"));
    if (row->extent == NO_STACK)
        add(clues, key, row->role);
    else if (!row->label)
        add_of_stack(clues, row, key, finding, finding);
    JSON_EACH (related, json_object_get(finding, "related"))
        if (matches(json_get_text(related, "label"), row->label))
            add_of_stack(clues, row, key, finding, related);
}

static uint64_t key_of(const char *kind, const json_t *frames)
{
    return hash_stack(hash_text(hash_text(0, kind), ""), frames, SAME_CALL);
}

static void add_lost_transfer(clue_list *clues, const json_t *wait, int tag)
{
    char kind[64];
    int peers[] = {(int)json_get_integer(wait, "rank"), CLUE_ANY};
    for (size_t i = 0; i < LENGTH_OF(peers); i++) {
        snprintf(kind, sizeof kind, CLUE_LOST_TRANSFER, (int)json_get_integer(wait, "waits_for"),
                 peers[i], tag);
        add(clues, key_of(kind, NULL), CLUE_FOLLOWS);
    }
}

/* A rank that waits for a message may be waiting for one that the library has refused to send. */
static void add_of_wait(clue_list *clues, const json_t *finding, const json_t *wait)
{
    char waiter[32];
    snprintf(waiter, sizeof waiter, "rank %lld ", json_get_integer(wait, "rank"));
    JSON_EACH (detail, json_object_get(finding, "details")) {
        const char *text = json_string_value(detail) ?: "", *tag = strstr(text, " tag ");
        if (!tag || !text_starts_with(text, waiter))
            continue;
        add_lost_transfer(clues, wait, (int)strtol(tag + strlen(" tag "), NULL, 10));
        add_lost_transfer(clues, wait, CLUE_ANY);
    }
}

clue_list clues_of(const json_t *finding)
{
    clue_list clues = {0};
    enum rule rule = rule_find(json_get_text(finding, "rule"));
    for (size_t i = 0; rule != RULE_COUNT && i < LENGTH_OF(rows); i++)
        if (rows_of(rule) >> i & 1)
            add_of_row(&clues, &rows[i], finding);
    JSON_EACH (clue, json_object_get(finding, "clues"))
        add(&clues, strtoull(json_get_text(clue, "key"), NULL, 16),
            (enum clue_role)json_get_integer(clue, "role"));
    if (rule == RULE_DEADLOCK)
        JSON_EACH (wait, json_object_get(finding, "waits"))
            add_of_wait(&clues, finding, wait);
    return clues;
}

void clues_add(json_t *finding, enum clue_role role, const char *kind, const json_t *frames)
{
    json_append_to(finding, "clues",
                   json_pack("{si ss}", "role", role, "key", json_hash(key_of(kind, frames)).text));
}
