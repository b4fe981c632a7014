/* The input is a suppression file. With other line ends it must give the same entries. */
#include "tests/fuzz/fuzz.h"

/* The line of the entry that covers a typical finding, 0 if none does, and -1 for a wrong file. */
static long matching_line(const void *text, size_t size)
{
    json_t *finding =
        json_pack("{ss ss ss s[{ss ss ss ss si} {ss} {ss ss ss si}]}", "rule", "truncation", "call",
                  "MPI_Recv", "severity", "error", "stack", "function", "solver::step", "symbol",
                  "_ZN6solver4stepEv", "path", "/src/solver/step.cpp", "object",
                  "/lib/libsolver.so.1", "line", 10, "object", "/lib/libstripped.so", "function",
                  "main", "path", "/src/main.c", "object", "/bin/app", "line", 3);
    struct suppression *list = NULL;
    long line = -1;
    if (read_suppressions(&list, text, size)) {
        const struct suppression *entry = suppressions_match(list, finding);
        line = entry ? entry->line : 0;
    }
    suppressions_free(list);
    json_decref(finding);
    return line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *with_crlf = malloc(2 * size + 1), *end = with_crlf;
    for (size_t i = 0; i < size; *end++ = data[i++])
        if (data[i] == '\n' && (i == 0 || data[i - 1] != '\r'))
            *end++ = '\r';
    assert(matching_line(data, size) == matching_line(with_crlf, end - with_crlf));
    free(with_crlf);
    return 0;
}
