#include "checks/files/race_report.h"

#include "checks/report.h"
#include "state/transport/stack_dictionary.h"

#include <inttypes.h>

static const char *name_of(const struct file_access *access)
{
    return functions[access->record.function].name;
}

/* Of two accesses in no order, the finding is at the same one on every judge, and in every run. */
static bool is_subject(const struct file_access *access, const struct file_access *other)
{
    const struct access_record *a = &access->record, *b = &other->record;
    if (access->is_truncation != other->is_truncation)
        return access->is_truncation;
    if (a->origin == b->origin)
        return a->issued > b->issued;
    if (record_writes(a) != record_writes(b))
        return record_writes(b);
    if (a->stack && b->stack && stack_dictionary_id(a->stack) != stack_dictionary_id(b->stack))
        return stack_dictionary_id(a->stack) > stack_dictionary_id(b->stack);
    return a->origin > b->origin;
}

static void describe(struct finding *finding, const struct file_access *access)
{
    const struct access_record *record = &access->record;
    if (access->is_truncation)
        finding_detail(finding, "rank %d: %s cuts the file at byte %" PRId64, record->origin,
                       name_of(access), record->low);
    else
        finding_detail(finding, "rank %d: %s %s %sbytes %" PRId64 "-%" PRId64 "%s", record->origin,
                       name_of(access), record_writes(record) ? "writes" : "reads",
                       record_is_run(record) ? "" : "some of ", record->low, record->high - 1,
                       access->shared_turn ? ", if it gets the shared pointer first" : "");
    finding_add_rank(finding, record->origin);
}

static const char *advice_on_syncs(const struct file_access *write, const struct file_access *later)
{
    if (write->record.origin == later->record.origin)
        return "call MPI_File_sync on the first handle and then on the second, or close the first "
               "before you open the second";
    if (write->handle != later->handle)
        return "close the file after the write, and only then let the other rank open it; or "
               "call MPI_File_sync, MPI_Barrier and MPI_File_sync between the two";
    if (write->synced_after != TIME_NEVER &&
        stamp_precedes(record_stamp(&write->record, write->synced_after), later->record.clock) !=
            PRECEDES_NOT)
        return "the write was synced; call MPI_File_sync once more after the barrier, so that the "
               "other rank drops what it has cached";
    return "call MPI_File_sync both before and after the barrier or message between them, or "
           "close and reopen the file, or switch on MPI_File_set_atomicity";
}

static const char *advice_on_order(const struct file_access *subject,
                                   const struct file_access *other)
{
    if (subject->is_truncation)
        return "call MPI_Barrier before MPI_File_set_size, so that all ranks have finished";
    if (subject->record.origin == other->record.origin)
        return "complete the nonblocking or split call before the other starts, or give them "
               "different parts of the file";
    if (subject->handle != other->handle)
        return "give each rank its own file, or its own part of this one; or let one close the "
               "file before it tells the other to open it";
    if (!record_writes(&subject->record))
        return "call MPI_File_sync, MPI_Barrier and MPI_File_sync between the write and the read, "
               "or close and reopen the file";
    if (subject->shared_turn || other->shared_turn)
        return "other writes do not move the shared pointer: set it past them with "
               "MPI_File_seek_shared";
    if (subject->record.low == other->record.low)
        return "both start at the same byte: give each rank its own offset or view, or let only "
               "one write this part";
    return "make the ranks' parts disjoint: offsets count etypes, which are bytes until a view is "
           "set, a view's disp counts bytes, and ghost cells belong to one rank only";
}

COLD void file_race_report(const struct file_judge *judge, const struct file_race *race)
{
    bool blames_second = race->is_ordered || is_subject(race->second, race->first);
    const struct file_access *subject = blames_second ? race->second : race->first;
    const struct file_access *other = blames_second ? race->first : race->second;
    /* Libraries happen to finish each rank's writes before they cut the file. */
    bool is_warning = race->is_ordered || (subject->is_truncation && record_writes(&other->record));
    struct finding *finding =
        finding_begin_as(RULE_IO_RACE, is_warning ? SEVERITY_WARNING : SEVERITY_ERROR,
                         name_of(subject), subject->record.stack);
    if (!finding)
        return;
    bool is_same_rank = subject->record.origin == other->record.origin;
    if (race->is_ordered)
        finding_message(finding, "%s %s what %s wrote %s, without the syncs that MPI requires",
                        name_of(subject), record_writes(&subject->record) ? "overwrites" : "reads",
                        name_of(other),
                        is_same_rank ? "through another handle" : "on another rank");
    else if (subject->collective && subject->collective == other->collective &&
             subject->handle == other->handle)
        finding_message(finding, "two ranks write the same part of a file in one %s",
                        name_of(subject));
    else
        finding_message(finding, "%s races with %s", name_of(subject), name_of(other));
    finding_detail(finding, "both touch byte %" PRId64 " of %s%s", race->offset, judge->name,
                   subject->handle != other->handle ? ", which they opened separately" : "");
    describe(finding, subject);
    describe(finding, other);
    if (race->is_ordered && !judge->may_lack_order)
        finding_detail(finding, "they are ordered, which is enough on a POSIX file system, but "
                                "not on NFS or where the library caches writes");
    else if (race->is_ordered)
        finding_detail(finding, "if something orders them, that is enough on a POSIX file system, "
                                "but not on NFS or where the library caches writes");
    finding_related(finding, "conflicting access here", other->record.origin, other->record.stack);
    finding_help(finding, "%s",
                 race->is_ordered ? advice_on_syncs(other, subject)
                                  : advice_on_order(subject, other));
    finding_emit(finding);
}
