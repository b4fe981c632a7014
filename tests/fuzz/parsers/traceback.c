/* The input is a line of what Python's faulthandler prints. */
#include "symbols/python_threads.c" /* NOLINT(bugprone-suspicious-include): for its parser */
#include "tests/fuzz/parsers/parsers.h"

bool fuzz_traceback(char *text, size_t size)
{
    (void)size;
    return frame_of_line(text);
}
