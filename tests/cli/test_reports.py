"""`report`, and the formats other than HTML."""

import csv
import io
import json
import re
import shutil
import subprocess
import unicodedata
import xml.etree.ElementTree as xml

import pytest
from reported import HOSTILE, checked_run, full_run, hostile_run, run_of, shown, timed, untimed

ACTIONS = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}


def report(kg, form, *documents, **options):
    paths = [kg.write(f"{n}.json", document).name for n, document in enumerate(documents)]
    return kg("report", *paths, "--format", form, **options)


def gated_pair():
    base = [timed(name) for name in ("same", "worse", "worst", "better", "gone", "bad")]
    new = [timed("same"), timed("worse", 1200), timed("worst", 3000), timed("better", 500)]
    return run_of(base), run_of([*new, untimed("bad", "wrong", reason="a bad sum")])


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def columns(line):
    return sum(1 + (unicodedata.east_asian_width(each) == "W") for each in line)


def test_real_results_fit_100_columns_and_lose_no_row(kg, repository):
    path = repository / "results/baselines/cuda-nvidia-h200.json"
    statuses = [case["status"] for case in json.loads(path.read_text())["cases"]]
    count = statuses.count("ok")
    table = kg("report", path).stdout
    comparison = kg("compare", path, path, "--all").stdout
    assert (table.count("±"), comparison.count("1.000x")) == (count, count)
    assert table.count("skipped:") == statuses.count("skipped")
    assert max(map(len, (table + comparison).splitlines())) <= 100


def test_constant_axes_are_in_the_heading_and_long_names_wrap(kg):
    long = "長い名前" * 30
    cases = [timed(variant, params={"kind": "a"}) for variant in (long, "short", f"{long}2")]
    text = report(kg, "text", run_of(cases)).stdout
    assert text.splitlines()[:2] == ["sum on cuda:0, Card", "  kind=a"]
    assert max(map(columns, text.splitlines())) <= 100
    assert text.count("長") == 60


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_every_optional_member_is_shown(kg, form):
    text = report(kg, form, full_run()).stdout
    for words in (
        *("bus GB/s", "77.5", "87% memory", "SUSPECT", "580 t/s", "read 4400 GB/s", "RTX 4080"),
        *("cliff: 1.50x the time at 76 SMs", "ranks share one device", "read plus written"),
    ):
        assert words in " ".join(text.split())


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_check_leads_with_its_findings_and_counts_the_rest(kg, form):
    text = report(kg, form, checked_run()).stdout
    assert text.index("wrong at 128 SMs (RTX 4090)") < text.index("sum/cuda/sound")
    assert "kerngate run sum --sm 128" in text
    assert re.search(r"sum/cuda/racy\W+cuda:0\W+50\W+50\W+0", text)
    assert len(text.splitlines()) < 30


def test_markdown_has_the_verdict_then_the_worst_then_the_rest_folded(kg):
    text = report(kg, "markdown", *gated_pair()).stdout
    order = [
        "FAILED",
        "a bad sum",
        "/worst/",
        "/worse/",
        "/gone/",
        "<details>",
        "better",
        " same |",
    ]
    places = [text.index(words) for words in order]
    assert places == sorted(places)


@pytest.mark.parametrize("form", ["markdown", "junit", "bencher"])
def test_a_stored_comparison_reports_as_the_live_one_did(kg, form):
    files = [kg.write(f"{n}.json", document) for n, document in enumerate(gated_pair())]
    live = kg("compare", *files, "--format", form, status=3).stdout
    stored = kg("compare", *files, "--format", "json", status=3).stdout
    assert kg("report", "-", "--format", form, stdin=stored).stdout == live


def test_a_gated_run_keeps_its_verdict_and_its_figures(kg):
    gated = report(kg, "json", run_of([timed()]), run_of([timed(ns=2000, rates={"gb_per_s": 7})]))
    (row,) = rows_of(report(kg, "csv", gated.json).stdout)
    assert (row["verdict"], row["ratio"], row["gb_per_s"]) == ("slower", "2", "7")


def test_a_comparison_needs_only_its_documented_members(kg):
    row = {"id": "a/b", "verdict": "slower", "ratio": 1.5, "base_ns": 2, "new_ns": 3}
    bare = {"format": "kerngate-comparison", "version": 1, "passed": False, "outcome": "FAILED"}
    assert re.search(r"slower +1.500x .* a/b", report(kg, "text", {**bare, "rows": [row]}).stdout)
    for damage, words in [
        ({"rows": [{**row, "verdict": "worse"}]}, "0.json: rows[0]: it needs"),
        ({"rows": [{**row, "new_ns": None}]}, 'lacks "base_ns" or "new_ns"'),
        ({"rows": [], "passed": "yes"}, 'needs "passed"'),
    ]:
        assert words in report(kg, "text", {**bare, **damage}, status=2).stderr


def test_junit_fails_what_the_gate_fails(kg):
    root = xml.fromstring(report(kg, "junit", *gated_pair()).stdout)
    outcomes = {
        case.get("name").split("/")[2]: [(part.tag, part.get("type")) for part in case]
        for case in root.iter("testcase")
    }
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["6", "3", "1"]
    assert outcomes["bad"] == [("failure", "wrong")]
    assert outcomes["worst"] == [("failure", "slower")]
    assert outcomes["gone"] == [("error", "missing")]
    assert outcomes["better"] == [("system-out", None)]


def test_junit_is_not_green_for_a_run_that_did_not_finish(kg):
    cut_short = run_of([timed()], context={"interrupted": True})
    assert xml.fromstring(report(kg, "junit", cut_short).stdout).get("errors") == "1"


def test_csv_has_a_column_for_each_axis_and_figure(kg):
    document = full_run()
    document["cases"].append(timed(params={"status": "mine"}))
    rows = rows_of(report(kg, "csv", document).stdout)
    assert float(rows[1]["time_ns"]) == pytest.approx(16000, rel=1e-5)
    assert (rows[1]["size"], rows[1]["source_unit"]) == ("16", "t/s")
    assert (rows[0]["bus_gb_per_s"], rows[0]["roofline_suspect"]) == ("77.5", "true")
    assert (rows[6]["sm_cards"], rows[7]["cliff_from_sm"]) == ("RTX 4080", "76")
    assert (rows[8]["status"], rows[8]["time_ns"], rows[8]["note"]) == ("wrong", "", "bad sum")
    assert (rows[9]["status"], rows[9]["axis_status"]) == ("ok", "mine")


def test_trackers_get_each_timed_case_under_a_name_of_its_own(kg):
    time = {"time_ns": {"estimate": 1000, "low": 990, "high": 1030}}
    hot = timed(method={"cache": "hot"})
    document = run_of([timed(**time), timed(device="cuda:1"), hot, untimed("bad", "wrong")])
    names = [f"sum/cuda/fast/size=1 on cuda:{end}" for end in ("0", "1", "0 (hot)")]
    bencher = report(kg, "bencher", document).json
    assert list(bencher) == names
    assert bencher[names[0]] == {"latency": dict(value=1000, lower_value=990, upper_value=1030)}
    action = report(kg, "github-benchmark", document).json
    assert [item["name"] for item in action] == names
    assert action[0] == {"name": names[0], "value": 1000, "unit": "ns", "range": "± 20"}


def test_further_files_are_set_against_the_first(kg):
    runs = [run_of([timed(ns=ns)], name) for ns, name in ((1000, "A"), (500, "B"), (250, "C"))]
    assert re.search(r"fast +1.00 µs +2.00x +4.00x", report(kg, "text", *runs).stdout)


def test_files_that_share_no_case_are_shown_together(kg):
    both = report(kg, "json", run_of([timed("a")], "A"), run_of([timed("b")], "B")).json
    assert [case["device"] for case in both["cases"]] == ["cuda:0", "cuda:0 (1.json)"]
    assert [device["name"] for device in both["devices"]] == ["A", "B"]


def test_bad_usage(kg):
    path = kg.write("run.json", run_of([timed()]))
    assert "report takes" in kg("report", status=2).stderr
    assert "would replace" in kg("report", path, "-o", path, status=2).stderr
    assert "no effect" in kg("report", path, "--threshold", 3, status=2).stderr
    assert "absent.json" in kg("report", path, "absent.json", status=2).stderr


def test_actions_get_annotations_and_a_summary_and_json_stays_json(kg):
    kg.write("summary.md", "earlier\n")
    done = report(kg, "json", *gated_pair(), env=ACTIONS)
    assert not done.json["comparison"]["passed"]
    assert "::error title=slower%3A sum/cuda/worst/size=1::sum/cuda/worst/size=1 on" in done.stderr
    assert (kg.folder / "summary.md").read_text().startswith("earlier\n\n### ❌ FAILED")
    assert "::error" not in report(kg, "text", *gated_pair()).stdout


def test_a_summary_that_cannot_be_written_changes_no_verdict(kg):
    env = {**ACTIONS, "GITHUB_STEP_SUMMARY": "absent/summary.md"}
    assert "cannot write the job summary" in report(kg, "text", full_run(), env=env).stderr


@pytest.mark.parametrize(("room", "shown_rows"), [(600, 1), (8000, 60)])
def test_a_cut_keeps_the_verdict_and_the_worst_and_says_what_it_left(kg, room, shown_rows):
    def run(slope):
        cases = [timed(ns=1000 + slope * n, params={"size": n}) for n in range(300)]
        return run_of(cases)

    used = 2**20 - room
    kg.write("summary.md", "x" * used)
    done = report(kg, "text", run(0), run(20), env=ACTIONS)
    added = (kg.folder / "summary.md").read_bytes()[used:]
    text = added.decode()
    left = int(re.search(r"Left out to fit: (\d+) slower, 3 same", text)[1])
    assert len(added) <= room
    assert text.startswith("\n### ❌ FAILED")
    assert "size=299 " in text
    assert text.count("**slower**") == 297 - left >= shown_rows
    assert text.count("<details") == text.count("</details>")
    assert done.stdout.count("::error") == 10


@pytest.fixture(params=["results", "comparison"])
def hostile(request):
    return [hostile_run()] if request.param == "results" else [hostile_run(500), hostile_run()]


def test_names_stay_text_in_markdown(kg, hostile):
    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm, GitHub's Markdown parser, is not installed")
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough", "--unsafe"]
    markdown = report(kg, "markdown", *hostile).stdout
    html = subprocess.check_output(["cmark-gfm", *extensions], input=markdown, text=True)
    page = xml.fromstring(f"<page>{html.replace('<details open>', '<details>')}</page>")
    ours = "page h3 h4 p pre code ul li strong details summary table thead tbody tr th td"
    assert {part.tag for part in page.iter()} <= set(ours.split())
    assert [part.text for part in page.findall(".//pre/code")] == [
        f"{shown(name)}\n" for name in (HOSTILE if len(hostile) == 1 else sorted(HOSTILE))
    ]
    cells = "\n".join("".join(cell.itertext()) for cell in page.iter("td"))
    assert all(shown(name) in cells for name in HOSTILE)
    for code in page.iter("code"):
        code.text = ""
    assert not re.search(r"[@#$]|:smile:", "".join(page.itertext()))


def test_names_stay_text_in_junit(kg, hostile):
    root = xml.fromstring(report(kg, "junit", *hostile).stdout)
    messages = {failure.get("message") for failure in root.iter("failure")}
    assert {f"wrong: {shown(name)}" for name in HOSTILE} <= messages


def test_names_stay_text_in_a_spreadsheet(kg, hostile):
    text = report(kg, "csv", *hostile).stdout
    table = list(csv.reader(io.StringIO(text)))
    assert {len(row) for row in table} == {len(table[0])}
    assert not [cell for row in table for cell in row if cell.lstrip()[:1] in tuple("=+-@")]
    assert {row["variant"].lstrip("'") for row in rows_of(text)} == set(map(shown, HOSTILE))


def test_names_steer_neither_the_terminal_nor_the_runner(kg, hostile):
    text = report(kg, "text", *hostile, env=ACTIONS).stdout
    commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
    assert not set(text) & set("\x1b\r\u202e")
    assert len(commands) == 10
    assert all(re.fullmatch(r"::error title=[^:,]*::.*", line) for line in commands)
    assert all(set(re.findall("%..", line)) <= {"%25", "%3A", "%2C"} for line in commands)
    assert "##[" not in text[: text.index(commands[0])]
