import shutil

import pytest

from support.paths import PREFIX, ROOT


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_the_example_project_fails_its_test_alone_and_under_mpiguard(any_mpi, run, guard):
    assert run(["cmake", "-S", ROOT / "examples", "-B", ".", f"-DCMAKE_PREFIX_PATH={PREFIX}",
                f"-DMPI_C_COMPILER={any_mpi.tool('mpicc')}",
                f"-DMPIEXEC_EXECUTABLE={shutil.which(any_mpi.tool('mpirun'))}"]).status == 0
    assert run(["cmake", "--build", "."]).status == 0
    job = guard(["ctest", "--output-on-failure"])
    assert "1 tests failed" in job.stdout and "error[uninit-payload]" in job.stdout
    assert (job.status, job.rules) == (66, ["uninit-payload"])
    assert len(job.report["jobs"]) == 1 and job.report["complete"]
