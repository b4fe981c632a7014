"""The allocator hooks beside other allocators, and beside others' hooks."""
import ctypes.util
import platform
import sys
from pathlib import Path

import pytest
from support.paths import CASES, PRELOAD

HERE = Path(__file__).parent
HEAP_RULES = ["buffer-overflow", "freed-in-use", "invalid-buffer", "uninit-payload"]
ALLOCATORS = {
    "glibc": [],
    "jemalloc": ["-Wl,--no-as-needed", "-l:libjemalloc.so.2"],
    "tcmalloc_minimal": ["-Wl,--no-as-needed", "-l:libtcmalloc_minimal.so.4"],
    "asan": ["-fsanitize=address"],
}


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_only_the_bugs_are_found(mpi, guard, allocator):
    if allocator != "glibc" and not ctypes.util.find_library(allocator):
        pytest.skip(f"{allocator} is not installed")
    program = mpi.compile(HERE / "tour.cpp", flags=["-pthread", *ALLOCATORS[allocator]])
    job = guard([*mpi.launch(1), program, "bugs"], env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert job.rules == HEAP_RULES
    assert {finding["stack"][-2]["function"].rstrip("()") for finding in job.findings} == {"bugs"}


def test_a_program_that_is_not_position_independent(any_mpi, guard):
    program = any_mpi.compile(HERE / "tour.cpp", flags=["-pthread", "-fno-pie", "-no-pie"])
    assert guard([*any_mpi.launch(1), program, "bugs"]).rules == HEAP_RULES


def test_replaced_operators_and_pools_are_silent(mpi, guard):
    job = guard([*mpi.launch(1), mpi.compile(HERE / "pool.cpp")])
    assert (job.status, job.rules) == (0, [])


def test_a_malloc_of_the_programs_own_is_said_to_hide_the_heap(any_mpi, guard):
    job = guard([*any_mpi.launch(1), any_mpi.compile(HERE / "own_malloc.c")])
    assert (job.status, job.rules) == (0, [])
    assert "a malloc of its own" in job.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads machine code")
def test_the_librarys_memory_hooks_and_ours_both_work(mpi, run, guard):
    command = [*mpi.launch(1), mpi.compile(HERE / "patched.c")]
    # Open MPI installs its hooks only for a transport with a registration cache.
    environment = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any",
                   "OMPI_MCA_pml_ucx_devices": "any",
                   "OMPI_MCA_opal_common_ucx_opal_mem_hooks": "1"}
    job = guard(command, env=environment)
    assert job.rules == ["freed-in-use"]
    assert job.stdout == run(command, env=environment).stdout


def test_operator_new_works_for_a_plugin_of_a_program_without_mpi(run, tmp_path):
    plugin = tmp_path / "plugin.so"
    assert run(["g++", "-shared", "-fPIC", HERE / "plugin.cpp", "-o", plugin]).status == 0
    script = f"import ctypes; print(ctypes.CDLL({str(plugin)!r}).survives_bad_alloc())"
    assert run([sys.executable, "-c", script], env={"LD_PRELOAD": str(PRELOAD)}).stdout == "1\n"


def test_a_rank_needs_at_most_16_mb_and_a_twentieth_of_its_heap(any_mpi, run, guard):
    command = [*any_mpi.launch(1), any_mpi.compile(HERE / "footprint.c")]
    bare, checked = int(run(command).stdout), int(guard(command).stdout)
    assert checked - bare < 16_000 + 200_000 / 20


def test_without_debug_information_frames_and_symbols_still_bound_a_buffer(any_mpi, guard):
    program = any_mpi.compile(CASES / "memory/variables.c", flags=["-g0"])
    job = guard([*any_mpi.launch(1), program])
    assert job.rules == 2 * ["buffer-overflow"] + 2 * ["uninit-payload"]


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc_minimal"])
def test_an_allocators_own_functions_raise_no_alarm(any_mpi, guard, allocator):
    flags = [f"-D{allocator.upper()}", *ALLOCATORS[allocator]]
    job = guard([*any_mpi.launch(1), any_mpi.compile(HERE / "extensions.c", flags=flags)])
    assert (job.status, job.rules) == (0, [])
    assert "such as mallocx" in job.stderr


@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
@pytest.mark.parametrize("order", ["{allocator}:{shim}", "{shim}:{allocator}"])
def test_an_allocator_may_be_preloaded_on_either_side(any_mpi, run, allocator, order):
    program = any_mpi.compile(HERE / "tour.cpp", flags=["-pthread"])
    job = run([program], env={"LD_PRELOAD": order.format(allocator=allocator, shim=PRELOAD)})
    assert job.status == 0 and "error" not in job.stderr
