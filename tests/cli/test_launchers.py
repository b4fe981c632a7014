"""Site launchers and batch systems, as stand-ins that set their variables."""
import re
import shlex
import sys

import pytest

from support.paths import MPIGUARD, PRELOAD

WHERE = "echo \"$MPIGUARD_OPTIONS\""
OURS = "LD_PRELOAD,MPIGUARD_OPTIONS"


def log_folder(job):
    return re.search("log-dir=([^:\n]*)", job.stdout)[1]


@pytest.fixture
def stand_in(tmp_path):
    def make(name, text):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path
    return make


@pytest.mark.parametrize("name", ["srun", "ibrun", "aprun", "jsrun", "lrun", "flux"])
def test_a_site_launcher_gets_a_shared_folder(run, stand_in, tmp_path, name):
    job = run([MPIGUARD, stand_in(name, WHERE)], env={"HOME": tmp_path})
    assert log_folder(job).startswith(f"{tmp_path}/mpiguard-")
    assert job.status == 125 and not list(tmp_path.glob("mpiguard-*"))


@pytest.mark.parametrize("variable", [
    "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE", "FLUX_URI", "PJM_JOBID", "NO_BATCH"])
def test_any_command_in_an_allocation_gets_a_shared_folder(run, tmp_path, variable):
    (tmp_path / "local").mkdir()
    job = run([MPIGUARD, "sh", "-c", WHERE],
              env={variable: "7", "HOME": tmp_path, "TMPDIR": tmp_path / "local"})
    place = tmp_path / "local" if variable == "NO_BATCH" else tmp_path
    assert log_folder(job).startswith(f"{place}/mpiguard-")


def test_the_folder_of_submission_stands_in_for_one_that_is_not_writable(run, tmp_path):
    command = shlex.join([str(MPIGUARD), "sh", "-c", WHERE])
    job = run(["sh", "-c", f"cd /proc && {command}"],
              env={"SLURM_JOB_ID": "7", "SLURM_SUBMIT_DIR": tmp_path, "HOME": tmp_path})
    assert log_folder(job).startswith(f"{tmp_path}/mpiguard-")


@pytest.mark.parametrize("name, words, kept", [
    ("aprun", ["-e", "LD_PRELOAD=libz.so.1"], f"-e LD_PRELOAD={PRELOAD}:libz.so.1"),
    ("jsrun", ["-E", "LD_PRELOAD=libz.so.1"], f"-E LD_PRELOAD={PRELOAD}:libz.so.1"),
    ("flux", ["--env=LD_PRELOAD=libz.so.1"], f"--env=LD_PRELOAD={PRELOAD}:libz.so.1"),
    ("flux", ["run", "--env=-*", "a"], "run --env=-* --env=LD_PRELOAD --env=MPIGUARD_OPTIONS a"),
    ("mpiexec", ["--envlist=PATH"], f"--envlist=PATH,{OURS}"),
    ("mpiexec", ["--envnone", "app"], f"-envlist {OURS} app"),
    ("srun", ["-N", "2", "--export=NONE"], f"-N 2 --export={OURS}"),
    ("srun", ["--export", "A,B=1"], f"--export {OURS},A,B=1"),
    ("srun", ["--export=LD_PRELOAD=z.so,A"], f"--export={OURS},LD_PRELOAD={PRELOAD}:z.so,A"),
    ("srun", ["-l", "true", "--export=mesh"], "-l true --export=mesh"),
    ("srun", ["-n2", "elsewhere", "--export=mesh"], "-n2 elsewhere --export=mesh"),
    ("no-launcher", ["--envlist=PATH"], "--envlist=PATH")])
def test_our_variables_survive_the_launchers_options(run, stand_in, name, words, kept):
    assert run([MPIGUARD, stand_in(name, 'echo "$@"'), *words]).stdout.strip() == kept


def test_the_users_preload_survives_sruns_export_of_all(run, stand_in):
    srun = stand_in("srun", "echo $LD_PRELOAD")
    job = run([MPIGUARD, srun, "--export=ALL,LD_PRELOAD=libz.so.1,A"])
    assert job.stdout.strip() == f"{PRELOAD}:libz.so.1"


@pytest.mark.parametrize("variable, value, kept", [
    ("SLURM_EXPORT_ENV", "NONE", OURS), ("SLURM_EXPORT_ENV", "ALL", "ALL"),
    ("OMPI_LD_PRELOAD_PREPEND", "z.so", f"{PRELOAD}:z.so")])
def test_our_variables_survive_the_launchers_settings(run, variable, value, kept):
    assert run([MPIGUARD, "printenv", variable], env={variable: value}).stdout.strip() == kept


@pytest.mark.parametrize("variable", [
    "FLUX_TASK_RANK", "PALS_RANKID", "JSM_NAMESPACE_RANK", "ALPS_APP_PE", "MV2_COMM_WORLD_RANK"])
def test_a_rank_knows_its_launcher(run, variable):
    assert "collector=reads" in run([MPIGUARD, "sh", "-c", WHERE], env={variable: "3"}).stdout


@pytest.mark.parametrize("variables", [
    {"SLURM_PROCID": "0"}, {"SLURM_PROCID": "0", "SLURM_STEP_ID": "0", "FLUX_URI": "local:///x"}])
def test_a_batch_script_is_no_rank(run, variables):
    assert "collector=prints" in run([MPIGUARD, "sh", "-c", WHERE], env=variables).stdout


@pytest.mark.parametrize("tasks, place", [("1", ""), ("2", "local")])
def test_only_a_lone_task_gets_a_shared_folder(run, tmp_path, tasks, place):
    (tmp_path / "local").mkdir()
    job = run([MPIGUARD, "sh", "-c", WHERE],
              env={"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_PROCID": "0", "HOME": tmp_path,
                   "SLURM_STEP_NUM_TASKS": tasks, "TMPDIR": tmp_path / "local"})
    assert log_folder(job).startswith(f"{tmp_path / place}/mpiguard-")


@pytest.mark.parametrize("flag, collector", [("-mc", "prints"), ("-c", "reads")])
def test_a_command_typed_into_sruns_shell_is_no_rank(run, flag, collector):
    """A shell has job control by -m, as when it is interactive."""
    command = shlex.join([str(MPIGUARD), "sh", "-c", WHERE])
    job = run([sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
               "sh", flag, f"{command}; true"], env={"SLURM_PTY_PORT": "1", "PMIX_RANK": "0"})
    assert f"collector={collector}" in job.stdout


@pytest.fixture
def suite(any_mpi, faults_source, guard, stand_in, tmp_path):
    """Runs shell text with launchers that start nothing, and then ./app as a rank."""
    (tmp_path / "app").symlink_to(any_mpi.compile(faults_source))
    stand_in("bind", 'export GPU=0\nexec "$@"')
    stand_in("python", "")
    for name in "jsrun", "srun", "flux":
        stand_in(name, "")
    return lambda text: guard(["sh", "-c", f"{text}; {shlex.join(any_mpi.launch(1))} ./app"])


@pytest.mark.parametrize("text", [
    "./jsrun -n 2 ./bind ./app", "./flux submit ./python"], ids=["same", "queued"])
def test_a_launcher_that_starts_nothing_leaves_a_gap(suite, text):
    job = suite(text)
    [gap] = job.report["gaps"]
    assert job.status == 125 and "was given to a launcher" in gap


def test_launches_that_owe_no_log(suite):
    job = suite("./jsrun -n 2 ls ./app; ./srun --bcast ./app; ./srun --test-only ./app; "
                "PATH=. flux python; ./flux submit ./app")
    assert (job.status, job.report["gaps"]) == (0, [])
