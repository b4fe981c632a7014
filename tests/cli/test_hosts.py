"""Jobs on two hosts, which are network namespaces joined by a veth pair and to nothing else."""
import os
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.paths import MPIGUARD, PRELOAD
from support.running_job import PROGRAMS, RunningJob

NEAR, FAR = "10.0.0.1", "10.0.0.2"
HEADLINE = "error[invalid-reduction]"

# Stands in for ssh: a fresh environment, another host name, and perhaps other files.
REMOTE_SHELL = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
shift
exec ip netns exec {namespace} unshare --uts env -i PATH="$PATH" HOME=/ \\
    sh -c "hostname far; {hide} $*"
"""


@dataclass
class Cluster:
    near: str
    far: str
    folder: Path  # where the job runs
    shell: Path

    def command(self, mpi, options, hosts, shares_files):
        shell = self.shell
        hide = "" if shares_files else f"mount -t tmpfs none {self.folder};"
        shell.write_text(REMOTE_SHELL.format(namespace=self.far, hide=hide))
        shell.chmod(0o755)
        if mpi.name == "openmpi":
            launch = ["--host", hosts, "--mca", "plm_rsh_agent", shell]
        else:
            launch = ["-hosts", hosts, "-launcher", "rsh", "-launcher-exec", shell]
        return ["ip", "netns", "exec", self.near, MPIGUARD, *options, *mpi.launch(2), *launch]


# MPICH's messages stay on shared memory, since over UCX's TCP its Finalize sometimes hangs.
ENVIRONMENT = {"OMPI_MCA_btl": "self,tcp,vader", "OMPI_MCA_btl_tcp_if_include": "cable",
               "OMPI_MCA_oob_tcp_if_include": "cable", "HYDRA_IFACE": "cable",
               "HYDRA_LAUNCHER": None}


@pytest.fixture
def cluster(tmp_path, tmp_path_factory):
    near, far = (f"mpiguard-{os.getpid()}-{side}" for side in ("near", "far"))
    if subprocess.run(f"ip netns add {near}", shell=True, check=False).returncode != 0:
        pytest.skip("cannot make network namespaces")
    try:
        commands = [f"netns add {far}",
                    f"-n {near} link add cable type veth peer name cable netns {far}"]
        for name, address in ((near, NEAR), (far, FAR)):
            commands += [f"-n {name} address add {address}/24 dev cable",
                         f"-n {name} link set cable up", f"-n {name} link set lo up"]
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        for name in (near, far):  # the carrier takes a moment
            while b"state UP" not in subprocess.check_output(["ip", "-n", name, "link"]):
                time.sleep(0.05)
        yield Cluster(near, far, tmp_path, tmp_path_factory.mktemp("tools") / "remote-shell")
    finally:
        for name in (near, far):
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_a_remote_rank_gets_our_settings_and_the_users(mpi, faults, cluster, run):
    command = cluster.command(mpi, ["--disable=handle-leak"], f"{NEAR},{FAR}", shares_files=True)
    job = run([*command, *mpi.export("USERS_OWN", "kept"), *mpi.export("LD_PRELOAD", "libz.so.1"),
               faults, "environment", "error-on-1", "warning"], env=ENVIRONMENT)
    assert f"rank 1: {PRELOAD}:libz.so.1 kept" in job.stdout
    assert (job.status, job.stderr.count(HEADLINE)) == (66, 1)
    assert "1 error and 0 warnings in 1 job (2 ranks" in job.stderr


@pytest.mark.parametrize("hosts, scenarios, status", [
    (f"{NEAR},{FAR}", ["error-on-1"], 66), (f"{FAR}:2", [], 125)], ids=["error", "all-remote"])
def test_without_shared_files(mpi, faults, cluster, run, hosts, scenarios, status):
    command = cluster.command(mpi, [], hosts, shares_files=False)
    job = run([*command, "-wdir", "/", faults, *scenarios], env=ENVIRONMENT)
    assert (job.status, job.stderr.count(HEADLINE)) == (status, len(scenarios))
    assert "incomplete: ranks on other hosts cannot see the log folder" in job.stderr


def test_a_suite_that_hides_a_job_whose_logs_never_arrive(mpi, faults, cluster, run):
    command = cluster.command(mpi, ["--log-dir=logs"], f"{FAR}:2", shares_files=False)
    at = command.index(mpi.tool("mpirun"))
    # The remote shell's path would be taken for the program.
    agent = {"OMPI_MCA_plm_rsh_agent": cluster.shell, "HYDRA_LAUNCHER_EXEC": cluster.shell}
    launch = command[at:-3 if mpi.name == "openmpi" else -2]
    remote = shlex.join(map(str, [*launch, "-wdir", "/", faults]))
    job = run([*command[:at], "sh", "-c", f"{faults} && {remote} 2>/dev/null"],
              env={**ENVIRONMENT, **agent})
    assert job.status == 125 and "faults was given to a launcher, and no log" in job.stderr


def test_status_reaches_a_remote_rank(mpi, cluster, tmp_path):
    command = cluster.command(mpi, ["--log-dir=logs"], f"{NEAR},{FAR}", shares_files=True)
    program = mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread"])
    with RunningJob([*command, program, "poll"], tmp_path, ENVIRONMENT) as job:
        status = job.status_when_stuck("MPI_Test")
        assert status["processes"][1]["host"] == "far"
        assert status["groups"][0]["stack"][0]["function"] == "sleep_until_released"
        assert job.release()[0] == 0


def test_a_stall_names_a_remote_culprit(mpi, cluster, run):
    options = ["--stall-timeout=1", "--halt-on-stall"]
    command = cluster.command(mpi, options, f"{NEAR},{FAR}", shares_files=True)
    job = run([*command, mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread"])], env=ENVIRONMENT)
    assert job.status == 66 and "error[stall]: rank 1 is outside MPI" in job.stderr
    assert "rank 1 (host far, pid" in job.stderr
