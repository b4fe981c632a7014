"""A wrong release whose finding is not shown fares as it does without mpiguard."""
import pytest
from support.paths import CASES


@pytest.mark.parametrize("scenario", ["inside", "free"])
def test_a_suppression_does_not_hide_the_crash(mpi, run, guard, tmp_path, scenario):
    command = [*mpi.launch(1), mpi.compile(CASES / "memory/mismatch.c"), scenario]
    baseline = tmp_path / "baseline.supp"
    guard(command, options=[f"--gen-suppressions={baseline}"])
    assert run(command).status != 0
    assert guard(command, options=[f"--suppressions={baseline}"]).status != 0
