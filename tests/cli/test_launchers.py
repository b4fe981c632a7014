"""Site launchers and batch systems, as stand-ins that set their variables."""
import re
import shlex

import pytest

from support.paths import MPIGUARD, PRELOAD

WHERE = "echo \"$MPIGUARD_OPTIONS\""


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
    ("mpiexec", ["--envlist=PATH"], "--envlist=PATH,LD_PRELOAD,MPIGUARD_OPTIONS")])
def test_our_variables_survive_the_launchers_options(run, stand_in, name, words, kept):
    assert run([MPIGUARD, stand_in(name, 'echo "$@"'), *words]).stdout.strip() == kept


@pytest.mark.parametrize("variable", [
    "FLUX_TASK_RANK", "PALS_RANKID", "JSM_NAMESPACE_RANK", "ALPS_APP_PE", "MV2_COMM_WORLD_RANK"])
def test_a_rank_knows_its_launcher(run, variable):
    assert "collector=reads" in run([MPIGUARD, "sh", "-c", WHERE], env={variable: "3"}).stdout


@pytest.mark.parametrize("variables", [
    {"SLURM_PROCID": "0"}, {"SLURM_PROCID": "0", "SLURM_STEP_ID": "0", "FLUX_URI": "local:///x"}])
def test_a_batch_script_is_no_rank(run, variables):
    assert "collector=prints" in run([MPIGUARD, "sh", "-c", WHERE], env=variables).stdout


def test_a_launcher_that_starts_nothing_leaves_a_gap(any_mpi, faults_source, guard, stand_in):
    program = any_mpi.compile(faults_source)
    stand_in("jsrun", "exit 0")
    job = guard(["sh", "-c", f"{program} && ./jsrun -n 2 {program}"])
    assert job.status == 125 and "was given to a launcher" in job.report["gaps"][0]
    assert guard(["sh", "-c", f"{program} && ./jsrun -n 2 ls {program}"]).status == 0
