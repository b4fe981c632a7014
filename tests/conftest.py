"""Options and fixtures for every test."""
import functools

import pytest

from support import job
from support.mpi import NAMES, find_mpis


def pytest_addoption(parser):
    parser.addoption("--mpi", choices=NAMES, help="test on this MPI only")


def pytest_configure(config):
    config.mpis = [mpi for mpi in find_mpis() if config.getoption("mpi") in (None, mpi.name)]
    if not config.mpis:
        raise pytest.UsageError("no MPI was found; scripts/test installs them")


def pytest_unconfigure(config):
    """Ends the output with a line that has the same form whatever happened."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput") and not config.option.collectonly:
        passed, failed, errors = (len(reporter.stats.get(outcome, ()))
                                  for outcome in ("passed", "failed", "error"))
        reporter.write_line(f"{passed} passed, {failed + errors} failed")


def pytest_generate_tests(metafunc):
    """A test with an `mpi` parameter runs once on each MPI."""
    if "mpi" in metafunc.fixturenames:
        metafunc.parametrize("mpi", metafunc.config.mpis, ids=lambda mpi: mpi.name)


@pytest.fixture
def any_mpi(pytestconfig):
    """For a test to which the library makes no difference."""
    return pytestconfig.mpis[0]


def _named_mpi(config, name):
    for mpi in config.mpis:
        if mpi.name == name:
            return mpi
    return pytest.skip(f"{name} is not being tested")


@pytest.fixture
def openmpi(pytestconfig):
    return _named_mpi(pytestconfig, "openmpi")


@pytest.fixture
def mpich(pytestconfig):
    return _named_mpi(pytestconfig, "mpich")


@pytest.fixture
def run(tmp_path):
    """run(command, env=, timeout=) runs anything in tmp_path, and returns a Job."""
    return functools.partial(job.run, cwd=tmp_path)


@pytest.fixture
def guard(request, tmp_path):
    """guard(command, options=, env=, timeout=) runs it under mpiguard; the Job has the report."""
    jobs = []

    def run_guarded(command, *more, **named):
        jobs.append(job.run_guarded(command, tmp_path, *more, **named))
        return jobs[-1]

    yield run_guarded
    for mark in request.node.iter_markers("finds"):
        assert any(mark.args[0] in ran.rules for ran in jobs), f"no job found {mark.args[0]}"
