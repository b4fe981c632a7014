from pathlib import Path

HERE = Path(__file__).parent


def test_a_missing_sync_inside_hdf5_or_pnetcdf_is_a_known_issue(any_mpi, guard):
    job = guard([*any_mpi.launch(2), any_mpi.compile(HERE / "mock_libraries.c")])
    assert (job.status, job.rules) == (0, ["io-race", "io-race"])
    assert sorted(f["known_issue"].split()[0] for f in job.findings) == ["HDF5", "PnetCDF"]


def test_unordered_writes_through_them_still_fail(any_mpi, guard):
    job = guard([*any_mpi.launch(2), any_mpi.compile(HERE / "mock_libraries.c"), "unordered"])
    assert (job.status, job.rules) == (66, ["io-race", "io-race"])
    assert not any(f.get("third_party") for f in job.findings)


def test_a_full_history_gives_a_note(any_mpi, guard):
    job = guard([*any_mpi.launch(1), any_mpi.compile(HERE / "scattered.c")])
    assert (job.status, job.rules) == (0, [])
    assert "some accesses to a file were not compared" in job.stderr
