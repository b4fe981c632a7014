"""Source files and binaries that change after the build prove nothing about the running code."""
import os
import shutil
import time

import pytest
from support.paths import CASES

PROGRAM = """#include <mpi.h>
#include <stdlib.h>
int main(void)
{
    int *whole = calloc(4, sizeof *whole);
    double *reals = calloc(4, sizeof *reals);
    MPI_Init(0, 0);
    MPI_Bcast(whole, 4, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Bcast(reals, 5, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""

PLUGIN = """#include <mpi.h>
void share(void)
{
    static TYPE values[4];
    MPI_Bcast(values, 4, DATATYPE, 0, MPI_COMM_WORLD);
}
"""

HOST = """#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    MPI_Init(0, 0);
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        if (argc > 1)
            rename("next.so", "plugin.so");
        ((void (*)(void))dlsym(plugin, "share"))();
        dlclose(plugin);
    }
    return MPI_Finalize();
}
"""


@pytest.fixture
def build(any_mpi, run, tmp_path):
    def compile_text(name, text, *flags, compiler="gcc"):
        (tmp_path / f"{name}.c").write_text(text)
        job = run([any_mpi.tool("mpicc"), "-g", f"{name}.c", "-o", name, *flags],
                  env={"OMPI_CC": compiler, "MPICH_CC": compiler})
        assert job.status == 0, job.stderr
        return tmp_path / name
    return compile_text


def rewrite(path, text, seconds=10):
    path.write_text(text)
    os.utime(path, (time.time() + seconds,) * 2)


def excerpt(job):
    (finding,) = job.findings
    assert finding["rule"] == "buffer-overflow"
    return finding["stack"][0].get("source")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_edited_source_is_not_believed(build, guard, tmp_path, compiler):
    program, source = build("app", PROGRAM, compiler=compiler), tmp_path / "app.c"
    before = guard([program])
    assert "reals, 5" in excerpt(before)

    rewrite(source, PROGRAM)
    assert guard([program]).findings[0]["fingerprint"] == before.findings[0]["fingerprint"]

    rewrite(source, PROGRAM.replace("(whole, 4", "(reals, 4"))
    assert guard([program]).rules == ["buffer-overflow"]

    for seconds in 10, -1000:
        rewrite(source, "/* A comment. */\n\n\n" + PROGRAM, seconds)
        assert excerpt(guard([program])) is None


def test_a_pool_is_still_accepted_after_a_checkout(any_mpi, guard, tmp_path):
    source = tmp_path / "pools.cpp"
    text = (CASES / "memory/pools.cpp").read_text()
    source.write_text(text)
    program = any_mpi.compile(source)
    rewrite(source, text)
    assert guard([program, "fixed"]).rules == []


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_that_is_relinked_during_the_run(build, guard, build_id):
    flags = ["-shared", "-fPIC", f"-Wl,--build-id={build_id}"]
    build("plugin.so", PLUGIN, "-DTYPE=int", "-DDATATYPE=MPI_INT", *flags)
    build("next.so", PLUGIN, "-DTYPE=float", "-DDATATYPE=MPI_FLOAT", *flags)
    job = guard([build("host", HOST), "replace"])
    assert (job.status, job.rules) == (0, [])


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_debug_file_counts_only_for_its_own_build(build, run, guard, tmp_path, build_id):
    flags = ["-shared", "-fPIC", f"-Wl,--build-id={build_id}", "-DDATATYPE=MPI_INT"]
    host = build("host", HOST)

    def split(element):
        build("plugin.so", PLUGIN, f"-DTYPE={element}", *flags)
        run(["objcopy", "--only-keep-debug", "plugin.so", "plugin.debug"])
        run(["objcopy", "--strip-debug", "--add-gnu-debuglink=plugin.debug", "plugin.so"])

    split("float")
    assert guard([host]).rules == ["buffer-type"]
    shutil.copy(tmp_path / "plugin.debug", tmp_path / "old.debug")
    split("int")
    shutil.copy(tmp_path / "old.debug", tmp_path / "plugin.debug")
    assert guard([host]).rules == []


# Both builds have their calls at the same addresses, in frames of different sizes.
FRAMED_PLUGIN = """#include <mpi.h>
void share(int count)
{
    int values[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        values[i] = i;
    MPI_Bcast(values, count, MPI_INT, 0, MPI_COMM_WORLD);
}
"""

RELOADING_HOST = """#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
static void run(const char *path, int count)
{
    void *plugin = dlopen(path, RTLD_NOW);
    for (int round = 0; round < 1000; round++)
        ((void (*)(int))dlsym(plugin, "share"))(count);
    dlclose(plugin);
}
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    run("./first.so", 100);
    run("./second.so", atoi(argv[1]));
    return MPI_Finalize();
}
"""


def test_a_library_in_the_place_of_an_unloaded_one_has_its_own_frames(build, guard):
    for name, length in ("first.so", 100), ("second.so", 300):
        build(name, FRAMED_PLUGIN, f"-DLENGTH={length}", "-shared", "-fPIC", "-fomit-frame-pointer")
    host = build("host", RELOADING_HOST)
    assert guard([host, "300"]).rules == []
    (finding,) = guard([host, "301"]).findings
    assert finding["rule"] == "buffer-overflow"
    assert [frame["function"] for frame in finding["stack"]] == ["share", "run", "main"]


EDITING_PROGRAM = """#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int *whole = calloc(4, sizeof *whole);
    double *reals = calloc(4, sizeof *reals);
    MPI_Init(0, 0);
    MPI_Bcast(whole, 4, MPI_INT, 0, MPI_COMM_WORLD);
    if (argc > 1)
        rename(argv[1], "app.c");
    MPI_Bcast(reals, 4, MPI_LONG, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_source_that_is_edited_during_the_run_is_no_longer_believed(build, guard, tmp_path,
                                                                      compiler):
    program = build("app", EDITING_PROGRAM, compiler=compiler)
    assert guard([program]).rules == ["buffer-type"]
    rewrite(tmp_path / "edited.c", EDITING_PROGRAM + "/* A comment. */\n")
    assert guard([program, "edited.c"]).rules == []
