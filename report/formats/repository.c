#include "report/formats/repository.h"

#include "base/files.h"
#include "base/macros.h"
#include "base/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `root` has room for a path. */
static const char *work_tree_around(const char *path, char *root)
{
    snprintf(root, PATH_MAX - sizeof "/.git", "%s", path);
    for (char *end = root + strlen(root); end; end = strrchr(root, '/')) {
        memcpy(end, "/.git", sizeof "/.git");
        bool is_root = access(root, F_OK) == 0;
        *end = '\0';
        if (is_root)
            return root;
    }
    return NULL;
}

static json_t *relative_to(const char *root, const char *path)
{
    if (!root || !*root)
        return NULL;
    if (path_below(root, path))
        return json_text(path_below(root, path));
    char real_root[PATH_MAX], real_path[PATH_MAX];
    bool is_resolved = realpath(root, real_root) && realpath(path, real_path);
    const char *below = is_resolved ? path_below(real_root, real_path) : NULL;
    return below ? json_text(below) : NULL;
}

static json_t *find_relative(const char *path)
{
    if (*path != '/') /* as -ffile-prefix-map leaves it */
        return *path ? json_text(strncmp(path, "./", 2) == 0 ? path + 2 : path) : NULL;
    if (options.source_root)
        return relative_to(options.source_root, path);
    char current[PATH_MAX] = "", around_current[PATH_MAX], around_file[PATH_MAX];
    const char *roots[] = {
        getenv("GITHUB_WORKSPACE"), getenv("CI_PROJECT_DIR"),
        getcwd(current, sizeof current) ? work_tree_around(current, around_current) : NULL,
        work_tree_around(path, around_file), current};
    json_t *relative = NULL;
    for (size_t i = 0; !relative && i < LENGTH_OF(roots); i++)
        relative = relative_to(roots[i], path);
    return relative;
}

const char *repository_path(const json_t *frame)
{
    static json_t *known;
    if (!known)
        known = json_object();
    const char *path = json_get_text(frame, "path");
    if (!json_object_get(known, path))
        json_object_set_new(known, path, find_relative(path) ?: json_null());
    return json_string_value(json_object_get(known, path));
}

const json_t *repository_best_frame(const json_t *stack)
{
    const json_t *with_line = NULL;
    JSON_EACH (frame, stack) {
        if (json_get_integer(frame, "line") <= 0)
            continue;
        if (repository_path(frame))
            return frame;
        if (!with_line)
            with_line = frame;
    }
    return with_line ? with_line : json_array_get(stack, 0);
}

const json_t *repository_finding_frame(const json_t *finding)
{
    const json_t *frame = repository_best_frame(json_object_get(finding, "stack"));
    JSON_EACH (related, json_object_get(finding, "related")) {
        if (!frame)
            frame = repository_best_frame(json_object_get(related, "stack"));
    }
    return frame;
}
