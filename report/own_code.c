#include "report/own_code.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "base/vector.h"
#include "report/frames.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define INSTALLED_PATHS                                                                            \
    "/@(bin|sbin|lib|lib64|nix/store|gnu/store)/*|"                                                \
    "/usr/?(local/)@(bin|sbin|lib|lib64|libexec|include|share)/*|"                                 \
    "*/@(site-packages|dist-packages|opt/spack|lib/python3*|include/c++)/*"
#define RUNTIME_SOURCES "*/include/c++/*|*/boost/mpi/*|*/include/@(mpl|kamping)/*|*/numpy/*"
#define RUNTIME_OBJECTS                                                                            \
    "*/lib@(c|m|pthread|stdc++|c++|gfortran|gomp|omp|iomp5|ifcore*|boost_mpi*).so*|"               \
    "*/@(numpy|mpi4py)/*"
#define INTERPRETERS                                                                               \
    "?(lib)@(python|pypy|julia|ruby|perl|lua|octave|tclsh|jvm|java|R)?([-.0-9]*)|node"
#define SHARED_OBJECTS "*.so|*.so.*"

struct own_path {
    enum { OWN_PATTERN, OWN_FILE, OWN_FOLDER } kind;
    bool is_excluded;
    char *text, *real; /* the second has no symbolic links, and is NULL for a pattern */
};

static VECTOR(struct own_path) paths;
static bool has_existing_path;

/* The value becomes one that means the same in any folder, for the ranks. */
static bool add_path(struct option_setting *setting)
{
    struct own_path own = {.is_excluded = *setting->value == '!'};
    const char *typed = setting->value + own.is_excluded;
    struct stat status;
    if (stat(typed, &status) == 0 && (own.real = realpath(typed, NULL))) {
        own.kind = S_ISDIR(status.st_mode) ? OWN_FOLDER : OWN_FILE;
        has_existing_path |= !own.is_excluded;
    } else if (!strpbrk(typed, "*?") && (strchr(typed, '/') || !text_matches(typed, "?*.?*")) &&
               options.collector == COLLECTOR_NONE) { /* a rank's host need not have the sources */
        return complain("--own=%s: %s; name a folder or a file that exists, or write a pattern "
                        "with a '*'",
                        setting->value, strerror(errno));
    }
    bool is_anchored = own.real || text_matches(typed, "/*|./*|../*");
    own.text = exit_if_null(is_anchored ? path_absolute(NULL, typed) : strdup(typed));
    for (char *end = strchr(own.text, '\0'); end > own.text + 1 && *--end == '/';)
        *end = '\0';
    setting->value = text_format("%s%s", own.is_excluded ? "!" : "", own.text);
    return VECTOR_PUSH(&paths, own) || complain("out of memory");
}

bool own_code_configure(void)
{
    for (struct option_setting *setting = option_settings; setting; setting = setting->next)
        if (setting->field == &options.own && !add_path(setting))
            return false;
    return true;
}

static bool lies_at(const char *place, const char *path)
{
    return strcmp(place, path) == 0 || path_below(place, path);
}

/* A pattern may leave out leading folders, and covers all that is below a folder that it matches.
 * A relative path, as -ffile-prefix-map leaves, is looked for in the user's folder. */
static bool covers(const struct own_path *own, const char *path)
{
    if (own->real && *path == '/')
        return lies_at(own->text, path) || lies_at(own->real, path);
    for (const char *rest = path; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
        char inside[2 * PATH_MAX];
        snprintf(inside, sizeof inside, "%s/%s", own->text, rest);
        if (own->kind == OWN_PATTERN ? fnmatch(own->text, rest, FNM_LEADING_DIR) == 0
            : own->kind == OWN_FILE  ? strcmp(path_name(own->text), rest) == 0
                                     : access(inside, F_OK) == 0)
            return true;
    }
    return false;
}

/* The last --own that covers the path in this member, or NULL. */
static const struct own_path *mention_of(const json_t *frame, const char *key)
{
    const char *path = json_get_text(frame, key);
    char real[PATH_MAX];
    bool has_real = paths.count && *path == '/' && realpath(path, real);
    for (size_t i = *path ? paths.count : 0; i-- > 0;)
        if (covers(&paths.items[i], path) || (has_real && covers(&paths.items[i], real)))
            return &paths.items[i];
    return NULL;
}

static bool is_named(const json_t *frame, const char *key)
{
    const struct own_path *own = mention_of(frame, key);
    return own && !own->is_excluded;
}

static bool has(const json_t *frame, const char *key, const char *patterns)
{
    return text_matches(json_get_text(frame, key), patterns);
}

static bool has_placed_source(const json_t *frame)
{
    return *json_get_text(frame, "path") == '/';
}

bool own_code_has(const json_t *frame)
{
    return is_named(frame, "path") || (!has_placed_source(frame) && is_named(frame, "object_path"));
}

bool own_code_is_installed(const json_t *frame)
{
    return has(frame, "path", INSTALLED_PATHS) || has(frame, "object_path", INSTALLED_PATHS);
}

bool own_code_is_other_program(const json_t *frame)
{
    const struct own_path *object = mention_of(frame, "object_path");
    return !has(frame, "object", SHARED_OBJECTS "|" INTERPRETERS) &&
           (object ? object->is_excluded : has(frame, "object_path", INSTALLED_PATHS));
}

/* Whether --own names the source of any frame in `object`; or, if that is NULL, any frame at all.
 */
static bool names_any(const json_t *stacks, const char *object)
{
    JSON_EACH (stack, stacks)
        JSON_EACH (frame, stack)
            if (object ? strcmp(json_get_text(frame, "object_path"), object) == 0 &&
                             is_named(frame, "path")
                       : is_named(frame, "path") || is_named(frame, "object_path"))
                return true;
    return false;
}

/* Of a frame whose object --own names. A folder often holds the build as well as the sources. Then
 * code from elsewhere that is inlined or linked into the user's program is still not theirs. */
static enum code code_in_own_object(const json_t *frame, const struct own_path *object,
                                    const json_t *stacks)
{
    bool goes_by_source = object->kind == OWN_FOLDER && has_placed_source(frame) &&
                          names_any(stacks, json_get_text(frame, "object_path"));
    return goes_by_source ? CODE_OTHER : CODE_OWN;
}

/* Of a frame that --own says nothing about. That may be for a mistake in the option, unless it
 * names some other frame. And without a source, a part of an executable could be anybody's. */
static enum code code_unmentioned(const json_t *frame, const json_t *stacks)
{
    if (has(frame, "object_path", INSTALLED_PATHS))
        return CODE_OTHER;
    bool is_library = has(frame, "object", SHARED_OBJECTS);
    if (is_library && has_existing_path)
        return CODE_OTHER;
    return (is_library || has_placed_source(frame)) && names_any(stacks, NULL) ? CODE_OTHER
                                                                               : CODE_DOUBTFUL;
}

enum code own_code_of(const json_t *frame, const json_t *stacks)
{
    if (has(frame, "path", RUNTIME_SOURCES) || has(frame, "object_path", RUNTIME_OBJECTS))
        return CODE_RUNTIME;
    /* An interpreter stands for its script, unless we can see that. */
    if (*json_get_text(frame, "object_path") && has(frame, "object", INTERPRETERS))
        return frame_is_hidden(frame) ? CODE_RUNTIME : CODE_DOUBTFUL;
    const struct own_path *source = mention_of(frame, "path");
    if (source)
        return source->is_excluded ? CODE_OTHER : CODE_OWN;
    const struct own_path *object = mention_of(frame, "object_path");
    if (has(frame, "path", INSTALLED_PATHS) || (object && object->is_excluded))
        return CODE_OTHER;
    return object ? code_in_own_object(frame, object, stacks) : code_unmentioned(frame, stacks);
}
