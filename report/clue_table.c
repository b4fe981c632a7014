#include "report/clue_table.h"

#define BAD_ARGUMENT "invalid-@(argument|handle|reduction)|freed-handle|uncommitted-datatype"
#define BAD_DATA BAD_ARGUMENT "|buffer-overflow|buffer-type"
#define REFUSED BAD_ARGUMENT "|invalid-buffer|request-misuse|rma-epoch|mpi-error"
#define MISMATCH "truncation|type-mismatch|collective-mismatch"
#define TOO_EARLY "buffer-overlap|buffer-in-use|freed-in-use|request-misuse"
#define HANG "deadlock|stall"

const struct clue_row clue_table[] = {
    /* An operation is never completed, so all that touches its buffer comes too early. */
    {"pending-request", CLUE_EXPLAINS, .kind = "operation", SAME_SITE},
    {TOO_EARLY, CLUE_FOLLOWS, .kind = "operation", SAME_SITE, "*started here"},
    {"freed-in-use", CLUE_FOLLOWS, .kind = "operation", SAME_SITE},
    {TOO_EARLY, CLUE_FOLLOWS, .kind = CLUE_UNFINISHED, SAME_CALL, "*started here"},
    {"rma-race", CLUE_FOLLOWS, .kind = CLUE_UNFINISHED, SAME_CALL, "conflicting*"},
    {TOO_EARLY, CLUE_SHARES, .kind = "pending", SAME_SITE, "*started here"},
    {"buffer-in-use", CLUE_EXPLAINS, .kind = "early read", SAME_SITE, "*started here"},
    {"uninit-payload", CLUE_FOLLOWS, .kind = "early read", SAME_SITE, "started here"},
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

    /* One thread has overwritten or completed the request of another. */
    {"pending-request", CLUE_FOLLOWS, .kind = CLUE_UNORDERED, SAME_CALL},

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
    {"type-mismatch", CLUE_EXPLAINS, .kind = "short", SAME_LINE},
    {"uninit-payload", CLUE_FOLLOWS, .kind = "short", SAME_LINE, "received here"},
    {"uninit-payload", CLUE_SHARES, .extent = SAME_ALLOCATION, "allocated here"},
    {"uninit-payload", CLUE_SHARES, .extent = NO_STACK, .detail = ", in `"},
    {"buffer-overflow", CLUE_SHARES, .extent = SAME_ALLOCATION, "allocated here",
     .detail = ": runs "},
    {"buffer-overflow", CLUE_SHARES, .kind = "array", SAME_ALLOCATION, "allocated here",
     .says = "*, but has room for *"},
    {"buffer-overflow", CLUE_SHARES, .extent = NO_STACK, .says = "*end of `*", .detail = ": runs "},

    /* The requests of one exchange lack one wait. */
    {"pending-request", CLUE_SHARES, .kind = "pass", SAME_PASS},

    /* One wrong line is reached by several callers. */
    {"buffer-type", CLUE_SHARES, .extent = SAME_LINE, .has_headline = true},
    {"pending-request|handle-leak|potential-deadlock|unreceived-message|" MISMATCH, CLUE_SHARES,
     .extent = SAME_SITE, .has_headline = true},
};

const size_t clue_row_count = LENGTH_OF(clue_table);
_Static_assert(LENGTH_OF(clue_table) < 64, "clues.c keeps a bit for each");
