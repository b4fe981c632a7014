#include "report/rank.h"

#include "base/files.h"
#include "base/options.h"
#include "report/flight/file.h"
#include "report/launcher.h"
#include "report/log.h"
#include "report/record/writer.h"
#include "report/repeats.h"
#include "report/suppress.h"
#include "symbols/python.h"
#include "symbols/symbols.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define END_RECORD "{\"type\":\"end\",\"status\":%d}"

static struct {
    struct rank_hooks hooks;
    bool is_started;
    atomic_bool is_using_mpi;
    int number;
    char *command_path;
    atomic_bool fails_run; /* for a finding that no mpiguard command will fail the run for */
    atomic_bool has_gap;   /* likewise */
    atomic_uint_fast64_t calls_logged;
    _Atomic(const char *) noted_checks[2][64]; /* limits, and gaps */
} rank;

void rank_start(const struct rank_hooks *hooks, const char *shim_folder)
{
    rank.hooks = *hooks;
    rank.number = launcher_rank();
    if (!options_read_environment() || !rules_configure() || !suppress_configure() || !log_open())
        _exit(STATUS_UNCHECKED);
    options.needs_general_flows =
        options.verify || options.record || rule_enabled(RULE_NAN_PAYLOAD);
    exit_if_null(flight_create());
    rank.is_started = true;
    rank.command_path = path_absolute(shim_folder, BINDIR_FROM_LIBDIR "/mpiguard");
    python_prepare();
    if (rank.number == 0 && (options.json || options.sarif || options.junit || options.html ||
                             ((options.gen_suppressions || options.update_suppressions) &&
                              options.collector == COLLECTOR_NONE)))
        complain("note: only the mpiguard command writes report files; set log-dir=DIR, and run "
                 "`mpiguard report DIR` afterwards");
}

int rank_number(void)
{
    return rank.number;
}

char *rank_command_path(void)
{
    return rank.command_path;
}

void rank_claim_log(void)
{
    if (!rank.is_started || log_belongs_to_this_process())
        return;
    rank.is_using_mpi = rank.fails_run = rank.has_gap = false;
    repeats_forget();
    log_open();
}

void rank_identify(int world_rank, int world_size, const char *mpi_version)
{
    rank.number = world_rank;
    rank_claim_log();
    rank.is_using_mpi = true;
    python_prepare();
    if (log_is_out_of_reach() && launcher_is_first_on_host())
        complain("note: rank %d " LOG_OUT_OF_REACH ", so ranks there print their own findings",
                 world_rank);
    /* A library's description has many lines, of which the first clause names the version. */
    char version[128];
    const char *text = mpi_version ? mpi_version : "";
    snprintf(version, sizeof version, "%.*s", (int)strcspn(text, ",\n"), text);
    for (char *tab = version; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    log_write(json_pack("{ss ss si si so}", "type", "identity", "phase", LOG_PHASE_RUNNING, "rank",
                        world_rank, "ranks", world_size, "mpi", json_text(version)));
    if (options.record)
        record_open(world_rank, world_size, version);
}

void rank_log_calls(void)
{
    unsigned long long calls = rank.hooks.count_calls ? rank.hooks.count_calls() : 0;
    char line[64];
    if (atomic_exchange(&rank.calls_logged, calls) != calls)
        log_write_line(line,
                       snprintf(line, sizeof line, "{\"type\":\"calls\",\"calls\":%llu}\n", calls));
}

const char *rank_kept_folder(void)
{
    return options.collector == COLLECTOR_NONE ? options.log_dir : options.fallback_log_dir;
}

bool rank_record_finding(enum severity severity)
{
    if (log_is_collected())
        return false;
    if (severity_fails_run(severity))
        rank.fails_run = true;
    return true;
}

void rank_flush(void)
{
    if (!log_belongs_to_this_process())
        return;
    if (symbols_are_out_of_memory())
        rank_note_unchecked(RULES_ALL, "the program's variables", "out of memory");
    repeats_flush();
    rank_log_calls();
}

static void enter_phase(const char *phase)
{
    rank_flush();
    log_write_plain("{\"type\":\"identity\",\"phase\":\"%s\"}", phase);
}

void rank_note_finalized(void)
{
    rank.is_using_mpi = false;
    enter_phase(LOG_PHASE_FINALIZED);
}

void rank_note_abort(void)
{
    enter_phase(LOG_PHASE_ABORTED);
}

void rank_end_job(void)
{
    rank_note_abort();
    if (rank.hooks.abort_job)
        rank.hooks.abort_job(options.error_exitcode);
    _exit(options.error_exitcode);
}

static bool is_first_note_of(const char *check, bool is_gap)
{
    for (size_t index = 0; index < LENGTH_OF(rank.noted_checks[is_gap]); index++) {
        const char *noted = NULL;
        if (atomic_compare_exchange_strong(&rank.noted_checks[is_gap][index], &noted, check))
            return true;
        if (strcmp(noted, check) == 0)
            return false;
    }
    return true;
}

/* Empty for all rules, and for more than fit. False if none of the rules is enabled. */
static bool name_rules(char *names, size_t size, const enum rule *rules)
{
    size_t length = 0;
    bool is_enabled = false;
    for (enum rule rule = 0; !rules && rule < RULE_COUNT; rule++)
        is_enabled |= rule_enabled(rule);
    for (; rules && *rules != RULE_COUNT; rules++) {
        is_enabled |= rule_enabled(*rules);
        if (length < size)
            length += (size_t)snprintf(names + length, size - length, "%s%s", length ? "," : "",
                                       rule_table[*rules].name);
    }
    if (!length || length >= size)
        *names = '\0';
    return is_enabled;
}

static void note(const enum rule *rules, const char *check, const char *reason, bool is_gap)
{
    char names[160];
    if (!is_first_note_of(check, is_gap) || !name_rules(names, sizeof names, rules))
        return;
    log_write_plain("{\"type\":\"note\",\"check\":\"%s\",\"reason\":\"%s\",\"gap\":%s,"
                    "\"rules\":\"%s\"}",
                    check, reason, is_gap ? "true" : "false", names);
    if (log_is_collected())
        return;
    complain("%s: could not fully check %s: %s (rank %d)", is_gap ? "incomplete" : "note", check,
             reason, rank.number);
    if (is_gap)
        rank.has_gap = true;
}

void rank_note_unchecked(const enum rule *rules, const char *check, const char *reason)
{
    note(rules, check, reason, true);
}

void rank_note_limit(const enum rule *rules, const char *check, const char *reason)
{
    note(rules, check, reason, false);
}

void rank_leave(int status)
{
    if (!log_belongs_to_this_process() || rank.is_using_mpi)
        return;
    rank_log_calls();
    log_write_plain(END_RECORD, status);
    flight_remove();
}

int rank_finish(int status)
{
    if (!log_belongs_to_this_process())
        return status;
    if (!rank.is_using_mpi)
        record_close();
    rank_flush();
    log_write_plain(END_RECORD, status);
    if (!rank.is_using_mpi)
        flight_remove();
    if ((status & UCHAR_MAX) != 0)
        return status;
    if (rank.fails_run)
        return options.error_exitcode;
    return log_has_failed() || rank.has_gap ? STATUS_UNCHECKED : status;
}
