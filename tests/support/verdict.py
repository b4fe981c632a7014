"""Compares a job's report with what its case expects."""
import re
from pathlib import Path

from support.paths import ROOT

WARNING_RULES = re.findall(r'"(.*)", WARNING,', (ROOT / "report/rules.inc").read_text())
ERROR_STATUS = 66


def _passes(stack, path, lines):
    return any(Path(frame.get("file") or "").name == path.name and frame.get("line") in lines
               for frame in stack or ())


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _fits(directive, finding, path):
    rules, *conditions = re.findall(r'"[^"]*"|\S+', directive.value)
    if finding["rule"] not in rules.split("|"):
        return False
    if directive.key == "expect" and not _passes(finding.get("stack"), path, directive.lines):
        return False
    severity = "warning" if finding["rule"] in WARNING_RULES else "error"
    # Frames may quote the source line, and with it the expectation itself.
    prose = [finding[key] for key in finding if key not in ("stack", "related", "consequences")]
    prose += [related["label"] for related in finding.get("related", ())]
    for condition in conditions:
        if condition.startswith('"'):
            if not any(condition[1:-1] in text for text in _texts(prose)):
                return False
        elif condition in ("warning", "error"):
            severity = condition
        elif condition in ("cause", "consequence"):
            if finding["is_folded"] != (condition == "consequence"):
                return False
        else:
            field, wanted = condition.split("=")
            actual = finding.get(field)
            if wanted != ",".join(map(str, actual if isinstance(actual, list) else [actual])):
                return False
    return finding["severity"] == severity


def _pair_up(expectations, findings, path):
    """A maximum matching, as {finding's index: expectation's index}."""
    pairs = {}

    def place(expectation, tried):
        for index, finding in enumerate(findings):
            if index not in tried and _fits(expectations[expectation], finding, path):
                tried.add(index)
                if index not in pairs or place(pairs[index], tried):
                    pairs[index] = expectation
                    return True
        return False

    for expectation in range(len(expectations)):
        place(expectation, set())
    return pairs


def _describe(finding):
    places = [f"{Path(frame['file']).name}:{frame.get('line')}"
              for frame in finding.get("stack") or () if frame.get("file")]
    return (f"{'folded ' * finding['is_folded']}{finding['severity']}[{finding['rule']}] "
            f"at {' < '.join(places) or 'no line'}: {finding['message']}")


def _finding_faults(run, findings):
    expectations = [] if run.is_twin else run.all("expect", "expect-anywhere")
    allowed = [] if run.is_twin else run.all("allow")
    pairs = _pair_up(expectations, findings, run.path)
    for index, expectation in enumerate(expectations):
        if index not in pairs.values():
            yield f"missing at line {expectation.lines.start}: {expectation.value}"
    for index, finding in enumerate(findings):
        if index not in pairs and not any(_fits(allow, finding, run.path) for allow in allowed):
            yield f"unexpected {_describe(finding)}"
    for wanted in [] if run.is_twin else run.all("related"):
        if not any(wanted.value.strip('"') in related["label"]
                   and _passes(related.get("stack"), run.path, wanted.lines)
                   for finding in findings for related in finding.get("related", ())):
            yield f"no related stack '{wanted.value}' passes line {wanted.lines.start}"


def faults(run, job):
    """Yields a line for each way in which the job differs from what the case expects."""
    if job.report is None:
        yield "no JSON report was written"
        return
    yield from _finding_faults(run, [
        {**finding, "is_folded": not any(finding is cause for cause in job.causes)}
        for finding in job.findings])

    status = str(ERROR_STATUS if any(f["severity"] == "error" for f in job.findings) else 0)
    if not run.is_twin:
        status = run.setting("status", status)
    if status not in ("any", str(job.status)):
        yield f"exit status {job.status}, not {status}"

    if run.is_twin or not run.all("expect", "expect-anywhere"):
        for wanted in run.all("stdout"):
            if wanted.value.strip('"') not in job.stdout:
                yield f"standard output lacks: {wanted.value}"
    for wanted in [] if run.is_twin else run.all("stderr"):
        if wanted.value.strip('"') not in job.stderr:
            yield f"standard error lacks: {wanted.value}"
