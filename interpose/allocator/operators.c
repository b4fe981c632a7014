/* C++'s operators new and delete, in all their forms. Each takes at most three words. */
#include "interpose/allocator/next.h"
#include "interpose/allocator/tracking.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *pointer, uintptr_t second, uintptr_t third);

enum form { FORM_PLAIN, FORM_ARRAY = 1, FORM_ALIGNED = 2 };

#define NEW(name, form) OPERATOR(name, form)
#define DELETE(name, form) OPERATOR(name, form)

enum operator_id {
#define OPERATOR(name, form) OPERATOR##name,
#include "interpose/allocator/operators.inc"
#undef OPERATOR
    OPERATOR_COUNT
};

static const struct {
    const char *name;
    enum form form;
} operators[] = {
#define OPERATOR(name, form) {#name, form},
#include "interpose/allocator/operators.inc"
#undef OPERATOR
};

#undef NEW
#undef DELETE

enum mode {
    MODE_UNDECIDED,
    MODE_DIRECT,    /* the C++ runtime's operators only call malloc and free, so we do that */
    MODE_FORWARD,   /* the allocator has its own, which return heap blocks */
    MODE_UNTRACKED, /* the program replaces some, and they may hand out anything */
};

static _Atomic enum mode mode;
static _Atomic(void *) next_operators[OPERATOR_COUNT];

static void *next_operator(enum operator_id id)
{
    return next_definition(&next_operators[id], operators[id].name);
}

static bool is_of_cxx_runtime(const void *function)
{
    Dl_info where;
    return dladdr(function, &where) &&
           (strstr(where.dli_fname, "libstdc++.so") || strstr(where.dli_fname, "libc++"));
}

static enum mode mode_choose(void)
{
    bool is_allocators = false;
    for (enum operator_id id = 0; id < OPERATOR_COUNT; id++) {
        void *definition = next_operator(id);
        if (!next_is_hooked(operators[id].name))
            return MODE_UNTRACKED;
        if (!definition || is_of_cxx_runtime(definition))
            continue;
        if (!next_is_allocators(definition))
            return MODE_UNTRACKED;
        is_allocators = true;
    }
    /* Memcheck replaces the runtime's operators, and checks that they are paired. */
    bool has_runtime = next_operator(OPERATOR_Znwm);
    return is_allocators || (tracking.is_under_valgrind && has_runtime) ? MODE_FORWARD
                                                                        : MODE_DIRECT;
}

static enum mode mode_now(void)
{
    if (!tracking_is_active())
        return MODE_UNTRACKED;
    if (PEEK(mode) == MODE_UNDECIDED)
        POKE(mode, mode_choose());
    return PEEK(mode);
}

/* A C program, such as Python, may load C++ code outside the global scope. */
static void *definition_seen_by(const void *return_address, const char *name)
{
    Dl_info where;
    void *object =
        dladdr(return_address, &where) ? dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *definition = object ? dlsym(object, name) : NULL;
    if (definition && definition != dlsym(RTLD_DEFAULT, name))
        return definition;
    object = dlopen("libstdc++.so.6", RTLD_LAZY);
    return object ? dlsym(object, name) : NULL;
}

static NOINLINE void *allocate_directly(size_t size, size_t alignment, bool is_tracked)
{
    void *pointer = NULL;
    size = size ? size : 1;
    if (!alignment)
        return is_tracked ? next.malloc(size) : malloc(size);
    alignment = alignment < sizeof pointer ? sizeof pointer : alignment;
    int error = (is_tracked ? NEXT(posix_memalign) : posix_memalign)(&pointer, alignment, size);
    return error ? NULL : pointer;
}

/* The runtime's own operator calls the new-handler, and throws. */
static void *allocation_failed(enum operator_id id, size_t size, uintptr_t second, uintptr_t third,
                               const void *return_address)
{
    new_function *real = next_operator(id);
    if (!real)
        real = definition_seen_by(return_address, operators[id].name);
    if (!real)
        abort();
    return real(size, second, third);
}

/* With more than six words of arguments, a hook could not jump here: see sanitizer.c. */
static NOINLINE void *new_slowly(size_t size, uintptr_t second, uintptr_t third,
                                 enum operator_id id, struct caller caller)
{
    enum form form = operators[id].form;
    enum mode current = tracking_wants_allocation() ? mode_now() : MODE_UNTRACKED;
    bool is_tracked = current != MODE_UNTRACKED;
    new_function *real = current == MODE_DIRECT ? NULL : next_operator(id);
    enum block_kind kind = form & FORM_ARRAY ? BLOCK_NEW_ARRAY : BLOCK_NEW;
    if (is_tracked && tracking.is_sanitized)
        sanitizer_expect(size, 0, kind, caller);
    if (real && (!is_tracked || tracking.is_sanitized))
        return real(size, second, third);
    void *pointer = real ? real(size, second, third)
                         : allocate_directly(size, form & FORM_ALIGNED ? second : 0, is_tracked);
    if (!pointer && !real)
        pointer = allocation_failed(id, size, second, third, caller.return_address);
    return is_tracked ? tracking_add(pointer, size, 0, kind, caller) : pointer;
}

static NOINLINE void delete_slowly(void *pointer, uintptr_t second, uintptr_t third,
                                   enum operator_id id, struct caller caller)
{
    enum form form = operators[id].form;
    enum mode current = mode_now();
    if (current != MODE_UNTRACKED &&
        !tracking_release(pointer, form & FORM_ARRAY ? RELEASE_DELETE_ARRAY : RELEASE_DELETE,
                          caller))
        return;
    delete_function *real = current == MODE_DIRECT ? NULL : next_operator(id);
    if (real)
        real(pointer, second, third);
    else if (current == MODE_UNTRACKED)
        free(pointer);
    else
        next.free(pointer);
}

void operators_discard(void *pointer, enum block_kind kind)
{
    delete_slowly(pointer, 0, 0, kind == BLOCK_NEW_ARRAY ? OPERATOR_ZdaPv : OPERATOR_ZdlPv, CALLER);
}

static ALWAYS_INLINE void *new_small(size_t size, enum form form, struct caller caller)
{
    if (form & FORM_ALIGNED || PEEK(mode) != MODE_DIRECT || !tracking_is_small(size) || !size)
        return NULL;
    void *pointer = next.malloc(size);
    return tracking_add_small(pointer, size, form & FORM_ARRAY ? BLOCK_NEW_ARRAY : BLOCK_NEW,
                              caller);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are definitions
#define NEW(name, form)                                                                            \
    HOOK void *hook##name(size_t size, uintptr_t second, uintptr_t third)                          \
    {                                                                                              \
        void *pointer = new_small(size, form, CALLER);                                             \
        return pointer ? pointer : new_slowly(size, second, third, OPERATOR##name, CALLER);        \
    }

#define DELETE(name, form)                                                                         \
    HOOK void hook##name(void *pointer, uintptr_t second, uintptr_t third)                         \
    {                                                                                              \
        if (PEEK(mode) == MODE_DIRECT &&                                                           \
            tracking_release_small(pointer, __builtin_return_address(0)))                          \
            next.free(pointer);                                                                    \
        else                                                                                       \
            delete_slowly(pointer, second, third, OPERATOR##name, CALLER);                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "interpose/allocator/operators.inc"
