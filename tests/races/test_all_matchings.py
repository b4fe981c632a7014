"""message-race against brute force. Each call has a line, a buffer and a length of its own, so no
race of these programs looks meant. They have at most one receive of any source and any tag."""
import os
import random

from races import programs

SEED = int(os.environ.get("MPIGUARD_TEST_SEED", "1"))
COUNT = 150


def line_of(stack):
    return stack[0]["line"]


def test_the_findings_are_the_races(mpi, guard, tmp_path):
    rng, chosen = random.Random(SEED), []
    while len(chosen) < COUNT:
        program = programs.generate(rng)
        wildcards = [call for calls in program for call in calls
                     if call.kind == "receive" and call.peer == programs.ANY]
        if (wildcards and sum(call.tag == programs.ANY for call in wildcards) <= 1
                and (programs.has_rivals(program) or rng.random() < 0.02)
                and programs.always_ends(program)):
            chosen.append(program)
    text, calls = programs.source(chosen)
    (tmp_path / "random.c").write_text(text)
    job = guard([*mpi.launch(programs.RANKS), mpi.compile(tmp_path / "random.c")],
                options=["--disable=potential-deadlock"])
    assert (job.status, set(job.rules)) == (0, {"message-race"})

    runs = [set() for _ in chosen]
    for path in tmp_path.glob("matches.*"):
        for line in path.read_text().splitlines():
            index, receive, send = map(int, line.split())
            runs[index].add((receive, send))
    real = {(index, *pair) for index, program in enumerate(chosen)
            for pair in programs.races(program, runs[index])}
    found = set()
    for finding in job.findings:
        index, receive = calls[line_of(finding["stack"])]
        found.add((index, receive.name, calls[line_of(finding["related"][0]["stack"])][1].name))

    racy = {race[:2] for race in real}
    print(len(racy), "racy wildcards")
    assert 20 < len({race[0] for race in real}) < COUNT - 20
    false, missed = found - real, racy - {race[:2] for race in found}
    for race in false | missed:
        print(race, sorted(runs[race[0]]), programs.source([chosen[race[0]]])[0])
    assert false == set()
    # Where the history does not tell two postings apart, they count as ordered.
    assert len(missed) <= len(racy) // 20
