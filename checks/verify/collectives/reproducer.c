/* The program makes the same call with as many ranks and elements, since the library picks its
 * algorithm by those. Each rank fills its whole vector with its input to the wrong element. */
#include "checks/verify/collectives/reproducer.h"

#include "base/names.h"
#include "checks/verify/library_fault.h"
#include "state/descriptors.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static const struct form {
    const char *name, *nonblocking_name;
    const char *count, *root;
    const char *result_count; /* on the rank that checks */
} forms[] = {
    [COLLECTIVE_REDUCE] = {"Reduce", "Ireduce", "COUNT", ", CHECKED_RANK", "COUNT"},
    [COLLECTIVE_ALLREDUCE] = {"Allreduce", "Iallreduce", "COUNT", "", "COUNT"},
    [COLLECTIVE_REDUCE_SCATTER] = {"Reduce_scatter", "Ireduce_scatter", "counts", "",
                                   "COUNT / RANKS"},
    [COLLECTIVE_SCAN] = {"Scan", "Iscan", "COUNT", "", "COUNT"},
    [COLLECTIVE_EXSCAN] = {"Exscan", "Iexscan", "COUNT", "", "COUNT"},
    [COLLECTIVE_REDUCE_LOCAL] = {"Reduce_local", "Reduce_local", "COUNT", "", "COUNT"},
};

static const struct form block_form = {"Reduce_scatter_block", "Ireduce_scatter_block",
                                       "COUNT / RANKS", "", "COUNT / RANKS"};

/* The members that become the program's ranks. Of an intercommunicator, only the side that gave the
 * inputs does. */
struct members {
    int first, count, checked_rank;
};

static struct members ranks_of(const struct wrong_element *wrong)
{
    const struct slice_head *head = wrong->head;
    if (head->kind == COLLECTIVE_SCAN || head->kind == COLLECTIVE_EXSCAN)
        return (struct members){0, wrong->member_count, wrong->member};
    int count = head->end_operand - head->first_operand;
    bool is_among_them = count == wrong->member_count && head->kind != COLLECTIVE_REDUCE_LOCAL;
    return (struct members){head->first_operand, count, is_among_them ? wrong->member : 0};
}

static void print_c_type(FILE *out, const struct basic_type *basic)
{
    if (format_is_integer(basic->format)) {
        fprintf(out, "%sint%d_t", basic->format == FORMAT_UNSIGNED ? "u" : "",
                CHAR_BIT * basic->size);
        return;
    }
    size_t size = scalar_size(basic);
    fprintf(out, "%s%s",
            size == sizeof(float)    ? "float"
            : size == sizeof(double) ? "double"
                                     : "long double",
            basic->format == FORMAT_COMPLEX ? " complex" : "");
}

static void print_data(FILE *out, const struct wrong_element *wrong, struct members members)
{
    const struct datatype *type = wrong->expectation.type;
    fputs(type->group == GROUP_PAIR ? "typedef struct { " : "typedef ", out);
    print_c_type(out, value_basic_type(type));
    if (type->group == GROUP_PAIR) {
        fputs(" value; ", out);
        print_c_type(out, type->parts[1].type->basic);
        fputs(" index; }", out);
    }
    fputs(" element;\n\nstatic const element inputs[] = {\n", out);
    for (int member = members.first; member < members.first + members.count; member++) {
        /* The later ranks of a scan do not matter, and may hold what C cannot spell. */
        int shown = member < wrong->head->end_operand ? member : members.first;
        struct value input =
            value_read(type, slice_input(&wrong->contributions[shown]) + wrong->offset);
        fputs("    ", out);
        value_print(out, type, &input);
        fputs(",\n", out);
    }
    fputs("};\nstatic const element expected = ", out);
    value_print(out, type, &wrong->expectation.value);
    fputs(";\n\n", out);
}

static void print_comparison(FILE *out, const struct expectation *expectation)
{
    long double tolerance = expectation_tolerance(expectation);
    fputs("static int is_right(element result)\n{\n    return ", out);
    if (expectation->type->group == GROUP_PAIR)
        fputs("result.value == expected.value && result.index == expected.index", out);
    else if (operation_is_logical(expectation->operation))
        fputs("!result == !expected", out);
    else if (tolerance > 0) /* with room for the rounding of `expected` */
        fprintf(out, "cabsl(result - expected) <= %.3LeL", 2 * tolerance);
    else
        fputs("result == expected", out);
    fputs(";\n}\n\n", out);
}

static void print_call(FILE *out, const struct slice_head *head, const struct form *form,
                       const char *type_name)
{
    const char *operation = operation_rows[head->operation].name;
    if (head->kind == COLLECTIVE_REDUCE_LOCAL) {
        fprintf(out,
                "    for (int i = 0; i < COUNT; i++)\n        out[i] = inputs[1];\n"
                "    MPI_Reduce_local(in, out, COUNT, %s, %s);\n",
                type_name, operation);
        return;
    }
    if (strcmp(form->count, "counts") == 0)
        fputs("    int counts[RANKS];\n    for (int i = 0; i < RANKS; i++)\n        counts[i] = "
              "COUNT / RANKS;\n",
              out);
    if (head->is_nonblocking)
        fputs("    MPI_Request request;\n", out);
    fprintf(out, "    MPI_%s(%s, out, %s, %s, %s%s, MPI_COMM_WORLD%s);\n",
            head->is_nonblocking ? form->nonblocking_name : form->name,
            !head->is_in_place ? "in"
            : *form->root      ? "rank == CHECKED_RANK ? MPI_IN_PLACE : in"
                               : "MPI_IN_PLACE",
            form->count, type_name, operation, form->root,
            head->is_nonblocking ? ", &request" : "");
    if (head->is_nonblocking)
        fputs("    MPI_Wait(&request, MPI_STATUS_IGNORE);\n", out);
}

static const char opening[] =
    "int main(int argc, char **argv)\n"
    "{\n"
    "    int rank, size, wrong = 0;\n"
    "    MPI_Init(&argc, &argv);\n"
    "    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
    "    MPI_Comm_size(MPI_COMM_WORLD, &size);\n"
    "    if (size != RANKS) {\n"
    "        fprintf(stderr, \"run this on %d ranks\\n\", RANKS);\n"
    "        MPI_Abort(MPI_COMM_WORLD, 2);\n"
    "    }\n"
    "    element *in = malloc(COUNT * sizeof *in), *out = malloc(COUNT * sizeof *out);\n"
    "    for (int i = 0; i < COUNT; i++)\n"
    "        in[i] = out[i] = inputs[rank];\n\n";

static const char closing[] = "\n"
                              "    if (rank == CHECKED_RANK) {\n"
                              "        for (int i = 0; i < RESULTS; i++)\n"
                              "            wrong += !is_right(out[i]);\n"
                              "        printf(\"%s: %d of %d elements are wrong\\n\", wrong ? "
                              "\"WRONG\" : \"right\", wrong, RESULTS);\n"
                              "    }\n"
                              "    free(in);\n"
                              "    free(out);\n"
                              "    MPI_Finalize();\n"
                              "    return wrong != 0;\n"
                              "}\n";

/* What MPI_Type_create_f90_... returned has no name, so a type of its size stands in. */
static void name_type(char *name, size_t size, const struct datatype *type)
{
    if (text_starts_with(type->name, "MPI"))
        snprintf(name, size, "%s", type->name);
    else
        snprintf(name, size, "MPI_%s%" PRId64,
                 type->group == GROUP_COMPLEX          ? "COMPLEX"
                 : type->group == GROUP_FLOATING_POINT ? "REAL"
                                                       : "INTEGER",
                 type->size);
}

void reproducer_write(FILE *verdict, const struct wrong_element *wrong)
{
    const struct slice_head *head = wrong->head;
    bool scatters = head->kind == COLLECTIVE_REDUCE_SCATTER;
    const struct form *form = scatters && head->has_one_count ? &block_form : &forms[head->kind];
    struct members members = ranks_of(wrong);
    int ranks = head->kind == COLLECTIVE_REDUCE_LOCAL ? 1 : members.count;
    int64_t count = head->count < INT_MAX / 2 ? head->count : INT_MAX / 2;
    if (scatters)
        count = (count + ranks - 1) / ranks * ranks;

    char type_name[40], file_name[160];
    name_type(type_name, sizeof type_name, wrong->expectation.type);
    const char *call = head->is_nonblocking ? form->nonblocking_name : form->name;
    const char *operation = operation_rows[head->operation].name;
    snprintf(file_name, sizeof file_name, "mpiguard-%s-%s-%s-%" PRId64 "x%d.c", call,
             operation + strlen("MPI_"), type_name + strlen("MPI_"), count, ranks);
    verdict_begin_program(verdict, file_name);
    fprintf(verdict,
            "/* MPI_%s gave a wrong %s of %s with\n *     %s\n *\n"
            " *     mpicc %s -lm && mpirun -n %d ./a.out\n */\n"
            "#include <complex.h>\n#include <math.h>\n#include <mpi.h>\n#include <stdint.h>\n"
            "#include <stdio.h>\n#include <stdlib.h>\n\n"
            "enum { RANKS = %d, CHECKED_RANK = %d, COUNT = %" PRId64 ", RESULTS = %s };\n\n",
            call, operation, type_name, library_version_line(), file_name, ranks, ranks,
            members.checked_rank, count, form->result_count);
    print_data(verdict, wrong, members);
    print_comparison(verdict, &wrong->expectation);
    fputs(opening, verdict);
    print_call(verdict, head, form, type_name);
    fputs(closing, verdict);
}
