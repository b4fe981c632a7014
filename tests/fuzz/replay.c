/* Takes the place of libFuzzer, and gives a harness each file that is named. */
#include "base/files.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t size;
        char *text = file_read(argv[i], &size), *bytes = text ? copy_of(text, size) : NULL;
        bool is_understood = bytes && fuzz(bytes, size);
        free(bytes);
        free(text);
        if (!is_understood) {
            fprintf(stderr, "%s makes no sense of %s\n", argv[0], argv[i]);
            return EXIT_FAILURE;
        }
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
