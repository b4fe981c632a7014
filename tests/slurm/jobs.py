"""Jobs under a real Slurm. scripts/slurm starts one, and runs these."""
import json
import shlex

import pytest

from support.paths import MPIGUARD, PRELOAD, ROOT
from support.running_job import PROGRAMS, RunningJob

HEADLINE = "error[invalid-reduction]"
NEEDED = "PATH,UCX_TLS,OMPI_MCA_btl,OMPI_MCA_pml"


@pytest.fixture
def srun(mpi):
    return ["srun", "--mpi=pmix" if mpi.name == "openmpi" else "--mpi=pmi2", "-n", "2"]


@pytest.fixture
def faults(mpi):
    return mpi.compile(ROOT / "tests/cli/faults.c")


def test_around_srun(srun, faults, guard):
    job = guard([*srun, faults])
    assert (job.status, job.report["complete"], job.report["jobs"][0]["ranks"]) == (0, True, 2)
    job = guard([*srun, faults, "error-on-1"])
    assert (job.status, job.rules) == (66, ["invalid-reduction"])


def test_inside_srun(srun, faults, run, tmp_path):
    job = run([*srun, "--export=" + NEEDED, MPIGUARD, "--json=r.json", faults, "error-on-1"])
    assert (job.status, job.stderr.count(HEADLINE)) == (66, 1)
    assert json.loads((tmp_path / "r.json").read_text())["jobs"][0]["ranks_checked"] == 2


def test_a_deadlock_ends_the_step(mpi, srun, guard):
    job = guard([*srun, mpi.compile(ROOT / "tests/slurm/deadlock.c")])
    assert (job.status, job.rules) == (66, ["deadlock"])


def test_a_suite_in_a_batch_job(srun, faults, run, tmp_path):
    step = shlex.join([*srun, str(faults)])
    suite = f"echo $MPIGUARD_OPTIONS; {step}; {step} error-on-1; {step}; exit 0"
    command = shlex.join([str(MPIGUARD), "--json=r.json", "sh", "-c", suite])
    assert run(["sbatch", "--wait", "-n", "2", "--output=out", "--wrap", command],
               env={"HOME": tmp_path}).status == 66
    report = json.loads((tmp_path / "r.json").read_text())
    assert [job["ranks_checked"] for job in report["jobs"]] == [2, 2, 2] and report["complete"]
    assert f"log-dir={tmp_path}/mpiguard-" in (tmp_path / "out").read_text()


@pytest.mark.parametrize("export, env", [
    (["--export=" + NEEDED], {}), ([], {"SLURM_EXPORT_ENV": NEEDED})], ids=["option", "variable"])
def test_around_srun_with_a_list_of_variables(srun, faults, guard, export, env):
    job = guard([*srun, *export, faults, "error-on-1"], env=env)
    assert (job.status, job.rules) == (66, ["invalid-reduction"])


def test_the_users_preload_in_the_list_is_kept(srun, faults, guard):
    job = guard([*srun, "--export=ALL,LD_PRELOAD=libz.so.1", faults, "environment"])
    assert job.status == 0 and f"rank 1: {PRELOAD}:libz.so.1" in job.stdout


def test_a_program_that_srun_copies(srun, faults, guard, tmp_path):
    step = shlex.join([*srun, f"--bcast={tmp_path}/copy", str(faults)])
    assert guard(["sh", "-c", step]).status == 0


def test_a_step_that_withholds_the_preload(srun, faults, guard):
    steps = [shlex.join([*srun, *export, str(faults)]) for export in ([], ["--export=PATH"])]
    job = guard(["sh", "-c", "; ".join(steps)])
    assert job.status == 125 and "without mpiguard's LD_PRELOAD" in job.report["gaps"][0]


def test_scancel_leaves_the_ranks_positions(mpi, srun, run, tmp_path):
    program = mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread"])
    with RunningJob([MPIGUARD, "--log-dir=logs", *srun, "--job-name=stuck", program],
                    tmp_path) as job:
        job.status_when_stuck("MPI_Barrier")
        run(["scancel", "--name=stuck"])
        status, stderr = job.finish()
    assert status != 0 and "sleep_until_released" in stderr and "incomplete" in stderr
