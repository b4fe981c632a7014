"""Counting the arguments of a Fortran call in its source."""
import pytest

from support.paths import ROOT


@pytest.mark.parametrize("name", ["continued.F90", "columns.f"])
def test_a_call_with_all_its_arguments_is_left_alone(any_mpi, guard, name):
    job = guard([*any_mpi.launch(1), any_mpi.compile(ROOT / "tests/memory" / name)])
    assert (job.status, job.rules) == (0, [])


def test_a_macro_that_may_be_in_a_header_gives_only_a_warning(any_mpi, guard, tmp_path):
    (tmp_path / "calls.h").write_text("#define MPI_BARRIER(comm) mpi_barrier(comm, ierr)\n")
    (tmp_path / "main.F90").write_text("""#include "calls.h"
include 'mpif.h'
call MPI_Init(ierr)
ierr = -1
call MPI_BARRIER(MPI_COMM_WORLD)
if (ierr /= MPI_SUCCESS) stop 1
call MPI_Finalize(ierr)
end
""")
    job = guard([*any_mpi.launch(1), any_mpi.compile(tmp_path / "main.F90")])
    assert (job.status, [finding["severity"] for finding in job.findings]) == (0, ["warning"])
