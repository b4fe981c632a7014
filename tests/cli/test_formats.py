import collections
import html
import json
import os
import re
import shutil
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest

from support.paths import ROOT

NASTY = "a<b>&\"c' ]]> </script><img src=x onerror=alert(1)> %0A, é\\"


@pytest.fixture
def source(tmp_path):
    """A file with an awkward name, in a repository."""
    path = tmp_path / "repository/src dir/a&b,#é.c"
    path.parent.mkdir(parents=True)
    (tmp_path / "repository/.git").mkdir()
    path.write_text(f"before\n{NASTY}\nafter\n")
    return path


@pytest.fixture
def sample(logs, source):
    stack = [logs.frame(NASTY, source, 2, source=NASTY)]
    other_side = {"label": "sent here", "rank": 1, "stack": [logs.frame(path=source, line=3)]}
    logs.write(
        logs.finding(stack=stack, message=NASTY + "\x1b[2J\uffff", details=["one\n::error::two"],
                     related=[other_side, other_side]),
        logs.finding("deadlock", waits=[{"rank": rank, "waits_for": (rank + 1) % 3, "label": NASTY}
                                        for rank in range(3)]),
        logs.finding("handle-leak", "warning", stack=[]), command=NASTY)
    logs.write(command="./clean")
    return logs


def test_json_follows_the_published_schema(sample):
    report = sample.report().report
    jsonschema.validate(report, json.loads((ROOT / "docs/report.schema.json").read_text()))
    assert report["findings"][0]["stack"][0]["function"] == NASTY


def test_text_cannot_drive_the_terminal_or_start_a_line(sample):
    stderr = sample.report().stderr
    assert "\x1b" not in stderr and "\n::" not in stderr


def test_sarif_points_into_the_repository(sample, source, tmp_path):
    sample.report("--sarif=out/report.sarif", env={"GITHUB_WORKSPACE": None})
    [run] = json.loads((tmp_path / "out/report.sarif").read_text())["runs"]
    result = run["results"][0]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    place = result["locations"][0]["physicalLocation"]
    assert re.fullmatch(r"[\w%/.]+", place["artifactLocation"]["uri"], re.ASCII)
    assert unquote(place["artifactLocation"]["uri"]) == f"src dir/{source.name}"
    assert place["region"]["startLine"] == 2
    assert result["relatedLocations"][0]["message"]["text"] == "sent here"
    assert [result["level"] for result in run["results"]] == ["error", "error", "warning"]


def test_fingerprints_outlive_line_shifts_and_tell_equal_lines_apart(logs):
    def fingerprints(folder, shift):
        path = logs.write(*(logs.finding(stack=[logs.frame(
            path=f"{folder}/a.c", line=line + shift, source=" " * shift + text)])
            for line, text in ((1, "f()"), (2, "f()"), (3, "g()"))))
        findings = logs.report().findings
        path.unlink()
        return [finding["fingerprint"] for finding in findings]

    before = fingerprints("/here", 0)
    assert len(set(before)) == 3 and fingerprints("/there", 7) == before


@pytest.mark.parametrize("fail_on, failures", [("error", 2), ("warning", 3), ("never", 0)])
def test_junit_fails_what_the_run_fails(sample, tmp_path, fail_on, failures):
    sample.report("--junit=report.xml", f"--fail-on={fail_on}")
    suite = ElementTree.parse(tmp_path / "report.xml").find("testsuite")
    assert len(suite.findall("testcase")) == int(suite.get("tests")) == 4
    assert len(suite.findall("*/failure")) == int(suite.get("failures")) == failures
    assert NASTY in suite.find("testcase").get("name")


def test_junit_of_an_unchecked_run_is_not_green(logs, tmp_path):
    logs.report("--junit=report.xml")
    assert ElementTree.parse(tmp_path / "report.xml").find("*/testcase/error") is not None


def test_annotations_appear_under_github_actions_only(sample):
    def annotations(is_there):
        job = sample.report(env={"GITHUB_ACTIONS": is_there, "GITHUB_WORKSPACE": None})
        assert job.stdout == ""
        return [line for line in job.stderr.splitlines() if line.startswith("::")]

    assert annotations(None) == []
    first, _, last = annotations("true")
    assert first.startswith("::error file=src dir/a&b%2C#é.c,line=2,title=mpiguard truncation::")
    assert "%250A" in first and last.startswith("::warning title=")


def test_a_report_file_that_cannot_be_written_is_a_failure(logs):
    logs.write()
    job = logs.report("--html=/dev/full")
    assert job.status == 125 and "No space left" in job.stderr


PROBE = """<script>
const visible = () => findings.filter(item => item.offsetHeight).map(item => item.dataset.rule);
function choose(id, value) {
  element(id).value = value;
  element(id).dispatchEvent(new Event('input', {bubbles: true}));
  const rules = visible();
  element(id).value = '';
  return rules;
}
const sides = [...findings[0].querySelectorAll('.side')].map(side => side.getBoundingClientRect());
document.title = JSON.stringify({
  all: visible(), beside: sides[0].top === sides[1].top && sides[0].right < sides[1].left,
  excerpt: findings[0].querySelector('.source').textContent,
  arrows: [...document.querySelectorAll('.wait')].map(path => path.getTotalLength() > 50),
  loads: document.querySelectorAll('[src], link').length,
  warnings: choose('severity', 'warning'), deadlocks: choose('rule', 'deadlock'),
  searched: choose('search', 'SENT here')});
</script>"""


def probe_page(run, folder, probe):
    """What the probe, added to report.html, puts into the page's title."""
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    page = folder / "report.html"
    page.write_text(page.read_text() + probe)
    job = run([browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
               "--disable-background-networking", "--disable-component-update", "--disable-sync",
               "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/profile",
               *(["--no-sandbox"] if os.geteuid() == 0 else []), "--window-size=1400,900",
               "--dump-dom", page.as_uri()])
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", job.stdout)[1]))


def test_the_page_works_in_a_browser(sample, run, tmp_path):
    sample.report("--html=report.html")
    seen = probe_page(run, tmp_path, PROBE)
    assert seen == {"all": ["truncation", "deadlock", "handle-leak"], "beside": True,
                    "excerpt": f"1before\n2{NASTY}\n3after\n", "arrows": [True] * 3, "loads": 0,
                    "warnings": ["handle-leak"], "deadlocks": ["deadlock"],
                    "searched": ["truncation"]}


def in_other_program(logs, rule):
    return logs.finding(rule, stack=[logs.frame(path="/opt/tool/c.c", object_path="/usr/bin/app")])


@pytest.fixture
def crowd(logs, tmp_path):
    """Many findings on rank 0, one on all ranks, and one on rank 5 in third-party code."""
    def at(path, line, *more, **named):
        return logs.finding(*more, stack=[logs.frame(f"f{line}", path, line)], **named)

    shared = at(tmp_path / "all.c", 1, "invalid-argument")
    own = [at(tmp_path / "a.c", line, message=NASTY + "\n\n# @someone") for line in range(1, 251)]
    own += [at(tmp_path / "b.c", line, "handle-leak", "warning") for line in range(1, 13)]
    own.append(at(tmp_path / "last.c", 1, "rma-race"))
    for rank in range(8):
        more = {0: own, 5: [in_other_program(logs, "rma-epoch")]}.get(rank, [])
        logs.write(shared, *more, rank=rank, ranks=8)
    return logs


OVERVIEW_PROBE = """<script>
const rows = id => [...element(id).querySelectorAll('tbody tr')].map(
  row => [...row.cells].map(cell => cell.textContent.trim()).join('|'));
const shown = () => findings.filter(item => !item.hidden).length;
function click(selector) {
  document.querySelector(selector).click();
  const count = shown();
  element('clear').click();
  return count;
}
document.title = JSON.stringify({
  ranks: rows('by-rank'), files: rows('by-file'), rule: rows('by-rule')[0], first: shown(),
  isAbove: element('overview').getBoundingClientRect().bottom < innerHeight,
  more: click('#more'), rank: click('#by-rank [data-value="5"]'),
  file: click('[data-value="b.c"] button'), others: click('[data-value="third party"]')});
</script>"""


def test_the_overview_counts_and_filters(crowd, run, tmp_path):
    crowd.report("--html=report.html", "--own=.", "--source-root=.")
    assert probe_page(run, tmp_path, OVERVIEW_PROBE) == {
        "ranks": ["rank 0|252|12|", "rank 5|1||1", "ranks 1-4, 6-7|1||"],
        "files": ["a.c|250||", "all.c|1||", "last.c|1||", "b.c||12|", "/opt/tool/c.c|||1"],
        "rule": "truncation|250||", "first": 200, "isAbove": True, "more": 265, "rank": 2,
        "file": 12, "others": 1}


def test_githubs_few_annotations_go_to_each_rule(crowd):
    stderr = crowd.report("--annotations=always", "--own=.", "--source-root=.").stderr
    titles = re.findall(r"^::(\w+) .*?title=mpiguard ?(.*?)::", stderr, re.MULTILINE)
    assert collections.Counter(titles) == {
        ("error", "truncation"): 8, ("error", "invalid-argument"): 1, ("error", "rma-race"): 1,
        ("warning", "handle-leak"): 10, ("notice", "rma-epoch"): 1, ("notice", ""): 1}
    assert "no room for 244 more" in stderr


@pytest.mark.parametrize("room", [1 << 20, 5000, 100])
def test_the_job_summary_is_text_and_fits_githubs_limit(crowd, tmp_path, room):
    summary, earlier = tmp_path / "summary", "x" * ((1 << 20) - room)
    summary.write_text(earlier)
    crowd.report("--source-root=.", env={
        "GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary, "GITHUB_SHA": "abc",
        "GITHUB_SERVER_URL": "https://example.invalid", "GITHUB_REPOSITORY": "o/r"})
    assert summary.stat().st_size <= 1 << 20 and summary.read_text().startswith(earlier)
    text = summary.read_text()[len(earlier):].strip()
    if room > 100:
        assert all(re.match("<(h3|p|details)>", line) for line in text.splitlines())
        assert "<img" not in text and NASTY in html.unescape(text) and "leaves out" in text
        assert 'href="https://example.invalid/o/r/blob/abc/all.c#L1"' in text


def test_a_third_party_finding_fails_no_format(logs, tmp_path):
    logs.write(in_other_program(logs, "truncation"))
    assert logs.report("--own=.", "--sarif=sarif", "--junit=xml").status == 0
    [result] = json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]
    assert result["level"] == "note" and result["properties"]["third_party"]
    suite = ElementTree.parse(tmp_path / "xml").find("testsuite")
    assert (suite.get("failures"), suite.get("skipped")) == ("0", "1")
    assert suite.find("*/skipped") is not None and suite.find("*/failure") is None


@pytest.mark.parametrize("options, expected", [([], "vendor/v.c"), (["--own=src"], "src/mine.py")])
def test_a_finding_is_placed_in_the_users_code(logs, tmp_path, options, expected):
    paths = ["./src/vec/debian.c", tmp_path / "venv/lib/site-packages/p.py",
             tmp_path / "vendor/v.c", tmp_path / "src/mine.py"]
    (tmp_path / "src").mkdir()
    logs.write(logs.finding(stack=[logs.frame(path=path) for path in paths]))
    job = logs.report("--annotations=always", "--source-root=.", *options)
    assert f"::error file={expected},line=10," in job.stderr


def test_every_format_shows_consequences_under_their_cause(any_mpi, guard, tmp_path):
    job = guard([*any_mpi.launch(1), any_mpi.compile(ROOT / "tests/cli/missing_wait.c")],
                ["--html=html", "--sarif=sarif", "--junit=xml", "--annotations=always"])
    [cause] = job.causes
    rule = cause["consequences"][0]["rule"]
    [result] = json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]
    assert f"led to {rule}: " in result["relatedLocations"][-1]["message"]["text"]
    [case] = ElementTree.parse(tmp_path / "xml").findall("*/testcase")
    assert rule in case.find("failure").text
    [annotation] = re.findall("^::error.*", job.stderr, re.MULTILINE)
    page = (tmp_path / "html").read_text()
    assert f"led to {rule}" in annotation and page.count("<article") == 1
    assert f'class="consequence"><summary><b>{rule}' in page


def test_the_manual_names_every_member_of_the_report():
    schema = json.loads((ROOT / "docs/report.schema.json").read_text())
    page, parts = (ROOT / "docs/report-files.md").read_text(), schema["$defs"]
    assert [name for part in (schema, parts["job"], parts["finding"], parts["stack"]["items"])
            for name in part["properties"] if f"`{name}`" not in page] == []
