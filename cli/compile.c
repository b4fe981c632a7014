/* `mpiguard cc`: runs a compiler so that loads and stores call libmpiguard.so, if it is there. */
#include "base/must_push.h"
#include "base/names.h"
#include "base/options.h"
#include "base/vector.h"
#include "cli/child.h"
#include "cli/install.h"
#include "cli/subcommands.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* The rest is in gcc.specs. Headers that see this macro would call the sanitizer's runtime. */
#define GCC_FLAGS "-U__SANITIZE_THREAD__"

/* Accesses come from the address sanitizer, since clang's thread sanitizer skips arrays on the
 * stack. That one only shows which are atomic or volatile.
 * Without -W the assembler warns of how clang spells thread-local accesses. */
#define CLANG_FLAGS                                                                                \
    "--start-no-unused-arguments -fno-integrated-as -Wa,-W,--defsym,mpiguard_is_clang=1 "          \
    "-Xclang -fsanitize=kernel-address,thread -Xclang -fsanitize-recover=kernel-address "          \
    "-mllvm -asan-instrumentation-with-call-threshold=0 "                                          \
    "-mllvm -asan-stack=0 -mllvm -asan-globals=0 -mllvm -asan-opt=0 "                              \
    "-mllvm -tsan-instrument-func-entry-exit=0 -mllvm -tsan-instrument-memintrinsics=0 "           \
    "-mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-read-before-write"

/* probes.s knows calls only in this form, and must see the final code. */
#define COMMON_FLAGS "-fplt -fno-lto -fno-optimize-sibling-calls -U_FORTIFY_SOURCE"

#define UNSUPPORTED_FLAGS "-fsanitize=*@(address|thread|memory)*|-m32|-masm=intel|-mcmodel=large"

static VECTOR(char *) words;

static void add_word(char *word)
{
    MUST_PUSH(&words, word);
}

static void add_flags(const char *flags)
{
    for (char *rest = text_format("%s", flags); rest;)
        add_word(strsep(&rest, " "));
}

/* What the compiler behind any wrappers says to --version. Returns an errno value. */
static int read_version(char *text, size_t capacity)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    add_word("--version");
    add_word(NULL);
    pid_t child;
    int error = posix_spawnp(&child, *words.items, &actions, NULL, words.items, environ);
    words.count -= 2;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t size = 0;
    for (ssize_t got; (got = read(ends[0], text + size, capacity - 1 - size)) > 0;)
        size += got;
    text[size] = '\0';
    close(ends[0]);
    if (!error)
        waitpid(child, NULL, 0);
    return error;
}

int compile_main(int argc, char **argv)
{
    argv += argc > 0 && strcmp(argv[0], "--") == 0;
    if (!argv[0] || argv[0][0] == '-') {
        complain("usage: mpiguard cc COMPILER [ARGUMENT...]");
        return STATUS_UNCHECKED;
    }
    bool has_debug_flag = false;
    for (char **word = argv; *word; word++) {
        if (text_matches(*word, UNSUPPORTED_FLAGS)) {
            complain("cc: cannot instrument code that is built with %s", *word);
            return STATUS_UNCHECKED;
        }
        has_debug_flag |= text_starts_with(*word, "-g");
        /* Given a file of ours, the assembler would not read the pipe. */
        if (strcmp(*word, "-pipe") != 0)
            add_word(*word);
    }
    char version[4096];
    int error = read_version(version, sizeof version);
    if (error)
        return command_failure(argv[0], error);
    bool is_clang = strstr(version, "clang version");
    if (!is_clang && !strstr(version, "Free Software Foundation")) {
        complain("cc: %s does not answer --version as gcc, gfortran or clang do", argv[0]);
        return STATUS_UNCHECKED;
    }

    add_flags(is_clang ? CLANG_FLAGS : GCC_FLAGS);
    add_flags(COMMON_FLAGS " -Xassembler");
    add_word(install_data_path("instrument/probes.s"));
    if (!has_debug_flag)
        add_word("-g");
    add_word(is_clang ? "--end-no-unused-arguments" : "-specs");
    if (!is_clang)
        add_word(install_data_path("instrument/gcc.specs"));
    add_word(NULL);
    execvp(argv[0], words.items);
    return command_failure(argv[0], errno);
}
