#include "cli/status_text.h"

#include "base/names.h"
#include "report/frames.h"

#include <sys/param.h>

enum { GROUPS_SHOWN = 8, GROUPS_LISTED = 24, MEMBERS_SHOWN = 3, BEHIND_SHOWN = 5 };
enum { FRAMES_SHOWN = 10, THREADS_SHOWN = 4, CALLS_SHOWN = 5, LINES_SHOWN = 8 };

static void write_rest(FILE *out, const char *indent, size_t count, size_t shown, const char *what)
{
    if (count > shown)
        fprintf(out, "%sand %zu more %s%s, which --json lists\n", indent, count - shown, what,
                plural(count - shown));
}

static void write_stack(FILE *out, const json_t *holder, const char *indent, size_t most)
{
    size_t shown = 0;
    JSON_EACH (frame, json_object_get(holder, "stack")) {
        if (shown == most || frame_is_hidden(frame))
            continue;
        fprintf(out, "%s#%zu ", indent, shown++);
        text_fill_plain(out, frame, *json_get_text(frame, "function") ? "{function}  " : "");
        text_write_location(out, frame);
        fputc('\n', out);
    }
}

/* "in MPI_Recv". `call` is the template for the call. */
static void write_state(FILE *out, const json_t *holder, const char *call)
{
    const char *state = json_get_text(holder, "state");
    bool is_outside = strcmp(state, "outside") == 0;
    fputs(is_outside                      ? "outside MPI"
          : strcmp(state, "polling") == 0 ? "polling with "
                                          : "in ",
          out);
    text_fill_plain(out, holder, is_outside ? "" : call);
}

static double seconds_of(const json_t *thread)
{
    return json_number_value(json_object_get(thread, "seconds"));
}

static void write_thread(FILE *out, const json_t *thread)
{
    write_state(out, thread,
                json_object_get(thread, "communicator") ? "{text} on {communicator}" : "{text}");
    if (json_object_get(thread, "seconds"))
        fprintf(out, " for %.0f s", seconds_of(thread));
    text_fill_plain(out, thread, json_object_get(thread, "activity") ? ", {activity}\n" : "\n");
}

static void write_member(FILE *out, const json_t *rank, bool is_first)
{
    const json_t *threads = json_object_get(rank, "threads"), *first = json_array_get(threads, 0);
    const json_t *lines = json_object_get(json_object_get(rank, "waiting"), "lines");
    text_fill_plain(out, rank, "  rank {rank}, pid {pid} on {host}: ");
    if (first)
        write_thread(out, first);
    else
        fputs("no thread is recorded\n", out);
    JSON_EACH (line, lines)
        if (line_index < LINES_SHOWN)
            text_fill_plain(out, line, "    {}\n");
    write_rest(out, "    ", json_array_size(lines), LINES_SHOWN, "line");
    if (!is_first)
        return;
    JSON_EACH (call, json_object_get(first, "last_calls"))
        if (call_index < CALLS_SHOWN)
            text_fill_plain(out, call,
                            call_index ? "      {}\n"
                                       : "    its last calls, newest first:\n      {}\n");
    JSON_EACH (thread, threads) {
        if (!thread_index || thread_index > THREADS_SHOWN)
            continue;
        text_fill_plain(out, thread, "    its thread {id} is ");
        write_thread(out, thread);
        write_stack(out, thread, "      ", FRAMES_SHOWN / 2);
    }
    write_rest(out, "    ", json_array_size(threads), THREADS_SHOWN + 1, "thread");
}

static void write_heading(FILE *out, const json_t *group)
{
    const char *condition = json_get_text(group, "condition");
    text_fill_plain(out, group, "{ranks}: ");
    if (*condition)
        fprintf(out, "%s, last seen ", strcmp(condition, "silent") ? condition : "no answer");
    write_state(out, group, "{call}");
    double least = -1, most = 0;
    JSON_EACH (rank, json_object_get(group, "members")) {
        double seconds = seconds_of(json_array_get(json_object_get(rank, "threads"), 0));
        least = least < 0 ? seconds : MIN(least, seconds);
        most = MAX(most, seconds);
    }
    if (most - least < 1)
        fprintf(out, " for %.0f s\n", most);
    else
        fprintf(out, " for %.0f to %.0f s\n", least, most);
}

static void write_group(FILE *out, const json_t *group, bool is_in_full)
{
    const json_t *members = json_object_get(group, "members");
    write_heading(out, group);
    write_stack(out, group, "    ", is_in_full ? FRAMES_SHOWN : 1);
    if (!is_in_full)
        return;
    JSON_EACH (rank, members)
        if (rank_index < MEMBERS_SHOWN)
            write_member(out, rank, !rank_index);
    write_rest(out, "  ", json_array_size(members), MEMBERS_SHOWN, "rank");
}

void status_write_job(FILE *out, const json_t *job)
{
    const json_t *groups = json_object_get(job, "groups"), *behind = json_object_get(job, "behind");
    json_int_t size = json_get_integer(job, "ranks");
    json_int_t missing = size - (json_int_t)json_array_size(json_object_get(job, "processes"));
    text_fill_plain(out, job, size == 1 ? "{command} (1 rank)\n" : "{command} ({ranks} ranks)\n");
    if (missing > 0)
        fprintf(out,
                "%lld of them cannot be seen: they have ended, have not begun, or log elsewhere\n",
                missing);
    JSON_EACH (sentence, behind)
        if (sentence_index < BEHIND_SHOWN)
            text_fill_plain(out, sentence, "{}\n");
    write_rest(out, "", json_array_size(behind), BEHIND_SHOWN, "communicator");
    JSON_EACH (group, groups) {
        fputs(group_index <= GROUPS_SHOWN ? "\n" : "", out);
        /* The largest group is the last, and says what is normal. */
        if (group_index < GROUPS_LISTED || group_index + 1 == json_array_size(groups))
            write_group(out, group, group_index < GROUPS_SHOWN);
    }
    write_rest(out, "", json_array_size(groups), GROUPS_LISTED + 1, "group");
}
