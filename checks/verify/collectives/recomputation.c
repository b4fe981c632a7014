#include "checks/verify/collectives/recomputation.h"

#include "base/macros.h"
#include "checks/verify/arithmetic/kernels.h"
#include "checks/verify/collectives/reproducer.h"
#include "state/datatype/predefined.h"
#include "state/descriptors.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_INPUTS = 64 };

static const char *slice_output(const struct contribution *contribution)
{
    return slice_input(contribution) +
           contribution_padded((size_t)slice_head_of(contribution)->input_bytes);
}

static void print_inputs(FILE *out, const struct wrong_element *wrong)
{
    const struct slice_head *head = wrong->head;
    int count = head->end_operand - head->first_operand;
    fputs("inputs:", out);
    for (int i = 0; i < count && i < MAX_LISTED_INPUTS; i++) {
        const struct contribution *operand = &wrong->contributions[head->first_operand + i];
        struct value input =
            value_read(wrong->expectation.type, slice_input(operand) + wrong->offset);
        fputs(i ? ", " : " ", out);
        value_print(out, wrong->expectation.type, &input);
        if (head->kind == COLLECTIVE_REDUCE_LOCAL)
            fputs(i ? " in inoutbuf" : " in inbuf", out);
        else
            fprintf(out, " from rank %d", operand->world_rank);
    }
    fputs(count > MAX_LISTED_INPUTS ? ", ...\n" : "\n", out);
}

static COLD void write_verdict(struct contribution *contribution, const struct wrong_element *wrong,
                               const char *result)
{
    FILE *out = verdict_open(contribution);
    if (!out)
        return;
    const struct slice_head *head = wrong->head;
    const struct datatype *type = wrong->expectation.type;
    fprintf(out, "gave a wrong %s of %s\n", operation_rows[head->operation].name, type->name);
    fprintf(out, "element %" PRId64 " of %" PRId64, (head->from + wrong->offset) / type->size,
            head->count);
    if (head->output_origin > 0)
        fprintf(out, " (%" PRId64 " in recvbuf)",
                (head->from + wrong->offset - head->output_origin) / type->size);
    fputs(": ", out);
    expectation_print_miss(out, &wrong->expectation, result);
    fputc('\n', out);
    print_inputs(out, wrong);
    reproducer_write(out, wrong);
    fclose(out);
}

/* The slice reduced from left to right, over a range of members. */
struct plain_result {
    char *bytes;
    int first, end;
};

/* NULL if there is no quick way. A scan's ranges grow, so each builds on the last. */
static const char *compute_plainly(struct plain_result *plain,
                                   const struct contribution *contributions,
                                   const struct slice_head *head)
{
    reduction_kernel *kernel = kernel_for(head->operation, predefined_of_number(head->type_number));
    const struct contribution *first = &contributions[head->first_operand];
    size_t size = (size_t)slice_head_of(first)->input_bytes;
    if (!kernel || (!plain->bytes && !(plain->bytes = malloc(size))))
        return NULL;
    if (plain->end == 0 || plain->first != head->first_operand || plain->end > head->end_operand) {
        memcpy(plain->bytes, slice_input(first), size);
        plain->first = head->first_operand;
        plain->end = plain->first + 1;
    }
    for (; plain->end < head->end_operand; plain->end++)
        kernel(plain->bytes, slice_input(&contributions[plain->end]), size);
    return plain->bytes;
}

static void judge_member(struct contribution *contributions, int count, int member,
                         const char *plain)
{
    const struct slice_head *head = slice_head_of(&contributions[member]);
    const struct datatype *type = predefined_of_number(head->type_number);
    const char *output = slice_output(&contributions[member]);
    if (plain && memcmp(output, plain + head->output_skip, (size_t)head->output_bytes) == 0)
        return;
    for (int64_t at = 0; at < head->output_bytes; at += type->size) {
        int64_t offset = head->output_skip + at;
        if (plain && memcmp(output + at, plain + offset, (size_t)type->size) == 0)
            continue;
        struct expectation expectation = expectation_begin(head->operation, type);
        for (int operand = head->first_operand; operand < head->end_operand; operand++)
            expectation_add(&expectation, slice_input(&contributions[operand]) + offset);
        if (!expectation_admits(&expectation, output + at)) {
            write_verdict(
                &contributions[member],
                &(struct wrong_element){contributions, count, member, head, offset, expectation},
                output + at);
            return;
        }
    }
}

static bool has_same_result(const struct contribution *a, const struct contribution *b)
{
    const struct slice_head *of_a = slice_head_of(a), *of_b = slice_head_of(b);
    return of_a->first_operand == of_b->first_operand && of_a->end_operand == of_b->end_operand &&
           of_a->output_skip == of_b->output_skip && of_a->output_bytes == of_b->output_bytes &&
           memcmp(slice_output(a), slice_output(b), (size_t)of_a->output_bytes) == 0;
}

static bool has_all_operands(const struct contribution *contributions,
                             const struct slice_head *head)
{
    for (int operand = head->first_operand; operand < head->end_operand; operand++)
        if (slice_head_of(&contributions[operand])->input_bytes == 0)
            return false;
    return true;
}

void recomputation_judge(struct contribution *contributions, int count)
{
    for (int member = 0; member < count; member++)
        if (slice_head_of(&contributions[member])->is_suspect)
            return;
    fenv_t environment;
    feholdexcept(&environment);
    struct plain_result plain = {0};
    const struct contribution *last_right = NULL;
    for (int member = 0; member < count; member++) {
        struct contribution *contribution = &contributions[member];
        const struct slice_head *head = slice_head_of(contribution);
        if (head->output_bytes == 0 || (last_right && has_same_result(last_right, contribution)) ||
            !has_all_operands(contributions, head))
            continue;
        judge_member(contributions, count, member, compute_plainly(&plain, contributions, head));
        if (!contribution->verdict)
            last_right = contribution;
    }
    free(plain.bytes);
    fesetenv(&environment);
}
