#include "checks/errors/error_text.h"

#include <string.h>

struct phrase error_text(int code)
{
    char text[MPI_MAX_ERROR_STRING + 1] = "";
    int length;
    PMPI_Error_string(code, text, &length);
    const char *end = strstr(text, ", error stack:") ?: strchrnul(text, '\n');
    return phrase_of("%.*s", (int)(end - text), text);
}
