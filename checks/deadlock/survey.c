#include "checks/deadlock/survey.h"

#include "base/files.h"
#include "base/seconds.h"
#include "checks/deadlock/hints.h"
#include "checks/deadlock/waiting_for.h"
#include "checks/watch/watcher.h"
#include "state/lifecycle.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static const double ANSWER_TIME = 3;

static json_t *answer_without_folder(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return json_pack("{si so si sb so}", "rank", lifecycle.world_rank, "host", json_text(host),
                     "pid", getpid(), "answered", true, "waiting", waiting_for_describe());
}

struct survey survey_take(void)
{
    struct survey survey = {.answers = watcher_survey(ANSWER_TIME)};
    if (!json_array_size(survey.answers))
        json_array_append_new(survey.answers, answer_without_folder());
    JSON_EACH (answer, survey.answers) {
        int rank = (int)json_get_integer(answer, "rank");
        if (json_is_true(json_object_get(answer, "answered")) && !graph_find(&survey.graph, rank))
            waiting_for_read(json_object_get(answer, "waiting"), graph_add(&survey.graph, rank));
    }
    hints_link_locks(&survey.graph);
    return survey;
}

void survey_free(struct survey *survey)
{
    json_decref(survey->answers);
    graph_free(&survey->graph);
}

const json_t *survey_answer(const struct survey *survey, int rank)
{
    size_t low = 0, high = json_array_size(survey->answers);
    while (low < high) {
        size_t middle = (low + high) / 2;
        const json_t *answer = json_array_get(survey->answers, middle);
        json_int_t found = json_get_integer(answer, "rank");
        if (found == rank)
            return answer;
        *(found < rank ? &low : &high) = middle + (found < rank);
    }
    return NULL;
}

/* Each round has an empty file, and whoever makes it is chosen. */
bool survey_is_chosen(const char *task, unsigned *round, double seconds)
{
    for (const char *prefix = watcher_job_prefix(); prefix; ++*round) {
        char path[PATH_MAX];
        struct stat status;
        (void)snprintf(path, sizeof path, "%s.%s-%u", prefix, task, *round);
        if (file_write(path, O_CREAT | O_EXCL, "", 0)) {
            ++*round;
            return true;
        }
        if (errno != EEXIST || stat(path, &status) != 0)
            break;
        if (seconds_on(CLOCK_REALTIME) - seconds_of_timespec(status.st_mtim) < seconds)
            return false;
    }
    return true;
}
