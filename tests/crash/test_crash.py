"""What a crash leaves behind besides its finding, and ends that are no crashes."""
import signal
from pathlib import Path

import pytest

from support.paths import MPIGUARD, PRELOAD

HERE = Path(__file__).parent


@pytest.fixture
def victim(mpi):
    return mpi.compile(HERE / "victim.c", flags=["-pthread"])


def related_functions(finding, label):
    (stack,) = [related["stack"] for related in finding["related"] if label in related["label"]]
    return [frame.get("function") for frame in stack]


def test_queries_do_not_flood_the_last_calls(mpi, victim, guard):
    (finding,) = guard([*mpi.launch(1), victim, "many-calls", "segv"]).findings
    calls = related_functions(finding, "last MPI calls")
    repeats = [call for call in calls if call.endswith("(200 times)")]
    assert repeats[0] == "MPI_Iprobe from any rank with tag 5 (200 times)" and len(repeats) == 3
    assert [call for call in calls if call not in repeats and call != "MPI_Comm_rank"] == [
        "MPI_Barrier", "MPI_Sendrecv to 0 with tag 3 and from 0 with any tag", "MPI_Init_thread"]


def test_a_bare_rank_prints_the_finding_and_dies_of_its_signal(mpi, victim, run):
    job = run([victim, "segv"], env={"LD_PRELOAD": PRELOAD})
    assert job.status == -signal.SIGSEGV
    assert "error[crash]" in job.stderr and "*nowhere = 1" in job.stderr


def test_open_mpi_still_prints_its_backtrace(openmpi, guard):
    program = openmpi.compile(HERE / "victim.c", flags=["-pthread"])
    job = guard([*openmpi.launch(1), program, "segv"])
    assert job.rules == ["crash"] and "Process received signal" in job.stderr


def test_core_is_dumped(mpi, victim, run, tmp_path):
    script = 'ulimit -c 2048 && echo 0 > /proc/self/coredump_filter && exec "$@"'
    command = ["sh", "-c", script, "sh", "env", f"LD_PRELOAD={PRELOAD}", victim, "segv"]
    if not Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        pytest.skip("core files go elsewhere")
    assert run(command).status == -signal.SIGSEGV
    assert list(tmp_path.glob("core*"))


@pytest.mark.parametrize("call", ["MPI_Init_thread", "MPI_Finalize"])
def test_a_crash_while_mpi_starts_or_ends(mpi, victim, guard, call):
    library = mpi.compile(HERE / "broken_library.c", flags=["-shared", "-fPIC"])
    script = f'LD_PRELOAD="$LD_PRELOAD:{library}" exec "$@"'
    job = guard([*mpi.launch(1), "sh", "-c", script, "sh", victim], env={"BREAK": call})
    (finding,) = job.findings
    assert (finding["call"], finding["stack"][0]["function"]) == (call, "main")
    assert "in the MPI library" in finding["message"]
    assert related_functions(finding, "the fault is here") == ["fail_if", call]
    assert job.report["jobs"][0]["properties"]["mpi_library"]


def test_a_lock_that_is_never_released_does_not_hang_the_handler(any_mpi, guard):
    program = any_mpi.compile(HERE / "victim.c", flags=["-pthread"])
    job = guard([*any_mpi.launch(1), program, "loader-lock", "segv"])
    assert (job.status, job.rules) == (66, ["crash"])


def test_address_sanitizer_still_reports(any_mpi, guard):
    program = any_mpi.compile(HERE / "victim.c", flags=["-pthread", "-fsanitize=address"])
    job = guard([*any_mpi.launch(1), program, "segv"])
    assert job.rules == ["crash"] and "AddressSanitizer: SEGV" in job.stderr


def test_clean_up_after_a_crash_is_silent(mpi, victim, guard):
    job = guard([*mpi.launch(3), victim, "abort-on-term", "segv"])
    assert [finding["ranks"] for finding in job.findings] == [[0]]
    assert "SIGTERM found" not in job.stderr


def test_a_disabled_rule_leaves_the_command_its_status(mpi, victim, guard):
    job = guard([victim, "segv"], options=["--disable=crash"])
    assert (job.status, job.rules) == (128 + signal.SIGSEGV, [])


@pytest.mark.parametrize("name, arguments",
                         [("TERM", []), ("INT", []), ("TERM", ["abort-on-term"])])
def test_an_end_from_outside_leaves_where_each_rank_was(mpi, victim, run, name, arguments):
    # A shell ignores SIGINT in its background jobs, so it is the sender that goes there.
    script = ('(until [ -e ready-0 ] && [ -e ready-1 ]; do sleep 0.1; done; sleep 0.5;'
              f' kill -{name} $$) & exec "$@"')
    job = run(["sh", "-c", script, "sh", MPIGUARD, "--fail-on=warning", *mpi.launch(2), victim,
               "hang", *arguments])
    assert job.status not in (0, 66) and "no findings" in job.stderr
    assert "found rank 0 outside MPI" in job.stderr and "compute_forever (victim.c" in job.stderr
    assert "found rank 1 in MPI_Recv, at wait_forever (victim.c" in job.stderr


def test_the_job_record_has_the_facts_and_no_secret(mpi, victim, guard):
    environment = {"SLURM_JOB_PARTITION": "debug", "MPIR_CVAR_NOLOCAL": "0", "SLURM_JWT": "hush",
                   "MPICH_OFI_AUTH_KEY": "hush", "MY_PASSWORD": "hush"}
    job = guard(["sh", "-c", 'ulimit -n 777; exec "$@"', "sh", *mpi.launch(2), victim, "finish"],
                env=environment)
    facts = job.report["jobs"][0]["properties"]
    assert job.status == 0 and "hush" not in str(job.report)
    assert facts["settings"]["SLURM_JOB_PARTITION"] == "debug"
    assert facts["settings"]["MPIR_CVAR_NOLOCAL"] == "0"
    assert facts["limits"]["open_files"] == "777"
    assert "GCC" in facts["compiler"] or "clang" in facts["compiler"]
    assert len(facts["build_ids"]["victim"]) >= 16 and len(facts["build_ids"]) == 2
    assert ("Open MPI" if mpi.name == "openmpi" else "Hydra") in facts["launcher"]
    assert facts["cpu_affinity"][0].isdigit() and facts["shared_memory_free"][0].isdigit()


def test_a_handler_that_aborts_the_job_from_inside_a_call(mpi, victim, guard):
    (finding,) = guard([*mpi.launch(1), victim, "abort-on-segv"]).findings
    assert "in the MPI library, during MPI_Get_processor_name" in finding["message"]
    assert "a signal handler then called MPI_Abort with 11" in finding["details"]
