"""Small random MPI programs, and all the ways in which the standard lets them run."""
import random
from dataclasses import dataclass, field

RANKS, ANY = 4, -1


@dataclass(frozen=True)
class Call:
    """`name` numbers a send, a receive or a collective. A wait has the name of what it awaits."""
    kind: str
    name: int
    peer: int = ANY  # or root
    tag: int = ANY
    form: str = ""


@dataclass(frozen=True)
class State:
    positions: tuple[int, ...] = (0,) * RANKS
    sent: tuple[tuple[int, Call], ...] = ()
    posted: tuple[tuple[int, Call], ...] = ()
    matches: frozenset[tuple[int, int]] = field(default_factory=frozenset)  # receive, send


def generate(rng: random.Random):
    """Messages in an order in which they could go, with waits that are put off at random."""
    ranks = [[] for _ in range(RANKS)]
    late = [[] for _ in range(RANKS)]
    for name in range(0, 2 * rng.randint(3, 7), 2):
        if rng.random() < 0.2:
            form, root = rng.choice(["Barrier", "Bcast", "Reduce"]), rng.randrange(RANKS)
            form = rng.choice([form, "I" + form.lower()])
            for rank in range(RANKS):
                ranks[rank].append(Call("enter", name, root, form=form))
                leave = Call("leave", name, root, form=form)
                (late if form[0] == "I" else ranks)[rank].append(leave)
        else:
            receiver = rng.choice([0, 0, 0, *range(RANKS)])
            sender = rng.choice([rank for rank in range(RANKS) if rank != receiver])
            tag = rng.choice([0, 0, 1])
            form = rng.choice(["Send", "Send", "Ssend", "Issend"])
            ranks[sender].append(Call("send", name, receiver, tag, form))
            if form != "Send":
                (late if form == "Issend" else ranks)[sender].append(Call("sent", name, form=form))
            form = rng.choice(["Recv", "Recv", "Irecv", "Irecv", "Probe", "Mprobe"])
            ranks[receiver].append(Call("receive", name + 1, rng.choice([ANY, ANY, sender]),
                                        rng.choice([tag, tag, tag, ANY]), form))
            (late if form == "Irecv" else ranks)[receiver].append(Call("got", name + 1, form=form))
        for calls, waits in zip(ranks, late):
            while waits and rng.random() < 0.35:
                calls.append(waits.pop(rng.randrange(len(waits))))
    return [calls + waits for calls, waits in zip(ranks, late)]


def givers(call, rank, all_wait):
    kind = call.form.lower().removeprefix("i")
    if kind == "barrier" or all_wait or (kind == "reduce" and rank == call.peer):
        return range(RANKS)
    return [call.peer] if kind == "bcast" else []


def may_pass(program, state, rank, all_wait):
    call = program[rank][state.positions[rank]]
    if call.kind == "leave":
        entry = Call("enter", call.name, call.peer, form=call.form)
        return all(entry in program[other][:state.positions[other]]
                   for other in givers(call, rank, all_wait))
    return call.kind not in ("sent", "got") or any(call.name in pair for pair in state.matches)


def run_on(program, state, all_wait):
    """Lets every rank go as far as it can without a new match."""
    while True:
        rank = next((rank for rank in range(RANKS) if state.positions[rank] < len(program[rank])
                     and may_pass(program, state, rank, all_wait)), None)
        if rank is None:
            return state
        call = program[rank][state.positions[rank]]
        state = State(tuple(at + (other == rank) for other, at in enumerate(state.positions)),
                      state.sent + ((rank, call),) * (call.kind == "send"),
                      state.posted + ((rank, call),) * (call.kind == "receive"), state.matches)


def fits(posting, message):
    (receiver, receive), (sender, send) = posting, message
    return (send.peer == receiver and receive.peer in (ANY, sender)
            and receive.tag in (ANY, send.tag))


def next_matches(state):
    """No message overtakes an earlier one of its sender, and no receive an earlier one."""
    for i, posting in enumerate(state.posted):
        for j, message in enumerate(state.sent):
            if (fits(posting, message)
                    and not any(fits(earlier, message) for earlier in state.posted[:i])
                    and not any(fits(posting, earlier) and earlier[0] == message[0]
                                for earlier in state.sent[:j])):
                pair = posting[1].name, message[1].name
                yield pair, State(state.positions, state.sent[:j] + state.sent[j + 1:],
                                  state.posted[:i] + state.posted[i + 1:], state.matches | {pair})


def states(program, all_wait=False, allowed=None):
    """All that can be reached, by the `allowed` matches alone if there are any."""
    seen, todo = set(), [State()]
    while todo:
        state = run_on(program, todo.pop(), all_wait)
        if state.matches not in seen:
            seen.add(state.matches)
            yield state
            todo += [after for pair, after in next_matches(state) if not allowed or pair in allowed]


def has_rivals(program):
    """Whether some receive fits the messages of two ranks, so that order decides."""
    calls = [(rank, call) for rank, own in enumerate(program) for call in own]
    return any(len({message[0] for message in calls
                    if message[1].kind == "send" and fits(posting, message)}) > 1
               for posting in calls if posting[1].kind == "receive")


def always_ends(program):
    ends = tuple(map(len, program))
    return all(state.positions == ends or any(next_matches(state))
               for all_wait in (False, True) for state in states(program, all_wait))


def races(program, run):
    """The other matches that could have been made, at some point of the run that made these."""
    return {pair for state in states(program, allowed=run) for pair, _ in next_matches(state)} - run


def statement(call):
    name, peer = call.name, "MPI_ANY_SOURCE" if call.peer == ANY else call.peer
    tag = "MPI_ANY_TAG" if call.tag == ANY else call.tag
    count = {"send": name + 1, "receive": 16}.get(call.kind, 1)
    data, request = f"data[{name}], {count}, MPI_INT", f"requests + {name}"
    if call.kind in ("sent", "got", "leave"):
        return f"MPI_Wait({request}, MPI_STATUS_IGNORE);" * (call.form[0] == "I")
    end = f", {request}" * (call.form[0] == "I")
    if call.kind == "send":
        return f"*data[{name}] = {name}; MPI_{call.form}({data}, {peer}, {tag}, comm{end});"
    if call.kind == "enter":
        arguments = {"barrier": "", "bcast": f"{data}, {peer}, ",
                     "reduce": f"&rank, {data}, MPI_SUM, {peer}, "}
        return f"MPI_{call.form}({arguments[call.form.lower().removeprefix('i')]}comm{end});"
    if call.form == "Probe":
        return (f"MPI_Probe({peer}, {tag}, comm, &s); "
                f"MPI_Recv({data}, s.MPI_SOURCE, s.MPI_TAG, comm, &s);")
    if call.form == "Mprobe":
        return f"MPI_Mprobe({peer}, {tag}, comm, &m, &s); MPI_Mrecv({data}, &m, &s);"
    return f"MPI_{call.form}({data}, {peer}, {tag}, comm{end or ', &s'});"


def source(programs):
    """The text of one job that runs them all, and the program and call of each line's number."""
    lines = ["#include <mpi.h>", "#include <stdio.h>",
             "static int rank, data[16][16]; static FILE *out; static MPI_Request requests[16];",
             "static MPI_Comm comm; static MPI_Status s; static MPI_Message m;"]
    calls = {}
    for index, program in enumerate(programs):
        lines.append(f"static void program_{index}(void) {{ switch (rank) {{")
        for rank, own in enumerate(program):
            lines.append(f"case {rank}:")
            for call in own:
                lines.append(statement(call))
                calls[len(lines)] = index, call
            lines += [f'fprintf(out, "{index} {call.name} %d\\n", *data[{call.name}]);'
                      for call in own if call.kind == "receive"] + ["break;"]
        lines.append("} MPI_Barrier(comm); }")
    return "\n".join([
        *lines, "int main(void) { char name[32]; MPI_Init(0, 0); comm = MPI_COMM_WORLD;",
        'MPI_Comm_rank(comm, &rank); sprintf(name, "matches.%d", rank); out = fopen(name, "w");',
        *(f"program_{index}();" for index in range(len(programs))),
        "fclose(out); return MPI_Finalize(); }"]), calls
