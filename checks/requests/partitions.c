/* The calls on the partitions of a partitioned request. */
#include "checks/requests/requests.h"

#include "checks/memory/memory.h"
#include "checks/report.h"
#include "checks/threads/level.h"
#include "state/lifecycle.h"

#include <stdlib.h>

void partitions_reset(struct request *request)
{
    const struct transfer *transfer = request_transfer(request);
    if (!transfer || !transfer->is_partitioned || transfer->send_mode == SEND_NONE)
        return;
    free(request->ready_partitions);
    request->ready_partitions = calloc(transfer->partitions, sizeof(atomic_bool));
}

void partitions_check_wait(struct call *call, const struct request *request)
{
    /* Another thread may yet mark them, or a newer library's extension that we do not see. */
    if (!request->is_active || level_allows_overlap() || loaded_library.may_have_unseen_calls)
        return;
    int count = request_transfer(request)->partitions, unmarked = 0;
    while (unmarked < count && request->ready_partitions[unmarked])
        unmarked++;
    struct finding *finding = unmarked < count ? request_misuse(call, request) : NULL;
    if (!finding)
        return;
    finding_message(finding, "%s waits for a send whose partition %d was not marked ready",
                    call->function->name, unmarked);
    finding_help(finding, "call MPI_Pready for each of the %d partitions first", count);
    finding_emit(finding);
}

static struct request *request_of(const struct general *general)
{
    return (struct request *)object_find_live(OBJECT_REQUEST, general_handle(general, ARG_request));
}

static void report_request(struct call *call, const struct request *request, const char *fault)
{
    struct finding *finding = request_misuse(call, request);
    if (!finding)
        return;
    finding_message(finding, "%s is given a request that %s", call->function->name, fault);
    finding_emit(finding);
}

static bool check_range(struct call *call, const struct request *request, const char *name,
                        int64_t partition)
{
    int count = request_transfer(request)->partitions;
    if (partition >= 0 && partition < count)
        return true;
    struct finding *finding = call_finding(call, RULE_INVALID_ARGUMENT);
    if (finding) {
        finding_message(finding, "%s: %s is %lld, but must be from 0 to %d", call->function->name,
                        name, (long long)partition, count - 1);
        finding_object_history(finding, &request->object);
        finding_emit(finding);
    }
    return false;
}

static void mark_ready(struct call *call, struct request *request, int64_t partition)
{
    if (!request->ready_partitions ||
        !atomic_exchange(&request->ready_partitions[partition], true)) {
        memory_check_partition(call, request_transfer(request), partition);
        return;
    }
    struct finding *finding = request_misuse(call, request);
    if (!finding)
        return;
    finding_message(finding, "%s marks partition %lld, which is ready already",
                    call->function->name, (long long)partition);
    finding_emit(finding);
}

static void check_list(struct general *general, struct request *request)
{
    const int *partitions = general_pointer(general, ARG_array_of_partitions);
    int64_t length = partitions ? general_integer(general, ARG_length) : 0;
    for (int64_t index = 0; index < length; index++) {
        if (check_range(&general->call, request, "an element of array_of_partitions",
                        partitions[index]))
            mark_ready(&general->call, request, partitions[index]);
    }
}

static void check_interval(struct general *general, struct request *request, enum argument low_id,
                           enum argument high_id)
{
    int64_t low = general_integer(general, low_id), high = general_integer(general, high_id);
    if (!check_range(&general->call, request, argument_names[low_id], low) ||
        !check_range(&general->call, request, argument_names[high_id], high))
        return;
    for (int64_t partition = low; partition <= high; partition++)
        mark_ready(&general->call, request, partition);
}

void partitions_check_ready(struct general *general)
{
    struct request *request = request_of(general);
    if (!request)
        return;
    const struct transfer *transfer = request_transfer(request);
    if (!transfer || !transfer->is_partitioned || transfer->send_mode == SEND_NONE)
        report_request(&general->call, request, "is not from MPI_Psend_init");
    else if (!request->is_active)
        report_request(&general->call, request, "was not started");
    else if (general_has(general, ARG_length))
        check_list(general, request);
    else if (general_has(general, ARG_partition))
        check_interval(general, request, ARG_partition, ARG_partition);
    else
        check_interval(general, request, ARG_partition_low, ARG_partition_high);
}

void partitions_check_arrived(struct general *general)
{
    const struct request *request = request_of(general);
    if (!request)
        return;
    const struct transfer *transfer = request_transfer(request);
    if (!transfer || !transfer->is_partitioned || transfer->receive_mode == RECEIVE_NONE)
        report_request(&general->call, request, "is not from MPI_Precv_init");
    else
        check_range(&general->call, request, "partition", general_integer(general, ARG_partition));
}
