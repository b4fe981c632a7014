"""Random correct programs raise no alarm, and each planted fault gives its one finding.

PATTERN_SEEDS=200 tries more seeds than the usual run has time for.
"""

import os
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SEEDS = int(os.environ.get("PATTERN_SEEDS", "0"))
FAULTS = {
    "type": "type-mismatch",
    "truncation": "truncation",
    "unreceived": "unreceived-message",
    "deadlock": "deadlock",
    "buffering": "potential-deadlock",
    "call": "collective-mismatch",
    "root": "collective-mismatch",
    "operation": "collective-mismatch",
    "collective-type": "collective-mismatch",
    "pairwise": "collective-mismatch",
}


def play(mpi, guard, seed, rounds, *fault):
    program = mpi.compile(HERE / "pattern.c", flags=[HERE / "messages.c", HERE / "collectives.c"])
    return guard([*mpi.launch(2 + seed % 4), program, str(seed), str(rounds), *fault])


@pytest.mark.parametrize("seed", range(SEEDS or 4))
def test_a_correct_pattern_is_silent(mpi, guard, seed):
    job = play(mpi, guard, seed, 150)
    assert (job.status, job.rules, job.notes) == (0, [], []), job


@pytest.mark.parametrize("seed", range(SEEDS or len(FAULTS)))
def test_a_planted_fault_is_caught(mpi, guard, seed):
    fault, rule = list(FAULTS.items())[seed % len(FAULTS)]
    job = play(mpi, guard, seed + seed // len(FAULTS), 30, fault)
    assert (job.status, job.rules) == (66, [rule]), job
