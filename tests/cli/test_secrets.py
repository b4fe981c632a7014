"""Passwords and tokens stay out of logs and reports."""
import shutil
import socket

import pytest

FORMATS = ["--sarif=r.sarif", "--junit=r.xml", "--html=r.html", "--annotations=always"]
HIDDEN = {
    "--password=hush -n 3": "--password=*** -n 3",
    "--token hush input": "--token *** input",
    "-apiKey 'hush hush' x": "-apiKey *** x",
    "AWS_ACCESS_KEY=hush PGPASSWORD=hush N=3": "AWS_ACCESS_KEY=*** PGPASSWORD=*** N=3",
    "--set=db.passwd=hush": "--set=db.passwd=***",
    "https://me:hush@host/a s3://hush@b/c": "https://***@host/a s3://***@b/c",
    "--db=pg://me:hu/sh@hush@host:5432/a": "--db=pg://***@host:5432/a",
    "me:hush@host:/a -u me:hush": "me:***@host:/a -u me:***",
    "https://host/a?n=1&sig=hush&m=2": "https://host/a?n=1&sig=***&m=2",
    "-H Authorization: Bearer hush x": "-H Authorization: *** x",
    '{"n": 1, "secret": "hush hush"}': '{"n": 1, "secret": ***}',
    "-genv MY_TOKEN hush --mca pmix_job_key hush": "-genv MY_TOKEN *** --mca pmix_job_key ***",
    "ghp_hush0123456789abcdefghij x": "*** x",
    "cut at https://me:hush": "cut at https://***",
}
KEPT = ["--max-tokens 5 --tokenizer=bpe --author me --keyframes=3", "--key-file a --no-auth input",
        "--token --verbose", "http://host:80/a@b ssh://[::1]:22 me@host:a", "pass key 3 PWD=/a"]


def test_an_older_log_is_read_without_its_secrets(logs):
    for job, arguments in enumerate([*HIDDEN, *KEPT]):
        logs.write(command=f"./app {arguments}", job=str(job))
    logs.write({"type": "identity", "test": "test_a.py::test_token[--token=hush] (call)",
                "properties": {"settings": {"MPICH_A": "a://b:hush@c", "MPICH_PASS": "hush"}}})
    report = logs.report().report
    assert [job["command"] for job in report["jobs"][:-1]] == [
        f"./app {arguments}" for arguments in [*HIDDEN.values(), *KEPT]]
    assert "hush" not in str(report) and "test_a.py::test_token[" in report["jobs"][-1]["test"]


def assert_nowhere(job, folder):
    assert "hush" not in job.stderr
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) > 4 and not [path for path in files if b"hush" in path.read_bytes()]


def test_jobs_that_differ_only_in_secrets_stay_apart(guard, faulty_job, tmp_path):
    script = ('for i in 1 2; do "$@" error --token "hush $i hush" "--password=a hush" '
              '"X-Api-Key: a hush" "cd a; TOKEN=\'a hush\' b" last; done')
    job = guard(["sh", "-c", script, "sh", *faulty_job], ["--log-dir=logs", *FORMATS],
                env={"MPIR_CVAR_SERVER": "tcp://me:hush@host", "MPICH_PWD": "hush"})
    assert_nowhere(job, tmp_path)
    command = f"{faulty_job[-1]} error --token *** --password=*** X-Api-Key: *** cd a; TOKEN=*** b"
    assert job.findings[0]["tests"] == [f"{command} last", f"{command} last #2"]
    assert job.report["jobs"][0]["properties"]["settings"]["MPIR_CVAR_SERVER"] == "tcp://***@host"


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_valgrind_logs_no_secret_and_asks_no_server(mpich, guard, faults_source, tmp_path,
                                                    tmp_path_factory):
    """valgrind asks through debuginfod-find, for which a script stands in."""
    tools = tmp_path_factory.mktemp("tools")
    (tools / "debuginfod-find").write_text(f"#!/bin/sh\n: > {tools}/asked\nexit 1\n")
    (tools / "debuginfod-find").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        job = guard(["sh", "-c", f'PATH={tools}:$PATH exec "$@"', "sh", *mpich.launch(1),
                     mpich.compile(faults_source), "debuginfod", "--token", "hush"],
                    ["--valgrind", "--log-dir=logs", *FORMATS], env={"DEBUGINFOD_URLS": url})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert job.status == 0 and url in job.stdout and not (tools / "asked").exists()
    assert_nowhere(job, tmp_path)
    assert "debuginfod --token ***" in next(tmp_path.glob("logs/memcheck.*")).read_text()
