"""llama.cpp's other benches, Google Benchmark's tables, Triton, pytest-benchmark and --across."""

import csv
import json

import pytest
from comparing import FIXTURES
from foreign import compare, fixture, google, outcomes, ratios, table
from project import Project

BATCHED = fixture("llama-batched.md")
COMPARISON = fixture("llama-comparison.md")
CONSOLE = fixture("google-console.txt")
TIMINGS = fixture("vulkan-timings.log")
SWEEP = "| PP | TG | N_KV | T_PP s | S_PP t/s | T_TG s | S_TG t/s |\n|-|-|-|-|-|-|-|\n"
OPERATIONS = "| Backend | GGML op | Op parameters | TFLOPS a | TFLOPS b | Speedup |\n"


def read(kg, text, *arguments):
    return kg("import", "-", *arguments, stdin=text)


def both_sides(kg, text, status):
    return kg("compare", "-", "--format", "json", stdin=text, status=status)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "llama-batched.md": {
            "PP=128 TG=16 B=1 prompt": 1e6,
            "PP=128 TG=16 B=1 generation": 2e7,
            "PP=128 TG=16 B=2 prompt": 8e5,
            "PP=128 TG=16 B=2 generation": 1.25e7,
        },
        "google-console.txt": {
            "BM_copy/64": 12500,
            "BM_sort<long, 2>/repeats:2": 3.1e6,
            "BM_wide": "skipped",
        },
        "google.csv": {"BM_copy/64": 12500, "BM_sort<long, 2>": 3.1e6, "BM_wide": "skipped"},
        "triton.txt": {
            "Ours in softmax rows=256 dtype_of_input=fp16": 12500,
            "Torch (jit) in softmax rows=256 dtype_of_input=fp16": 20000,
            "Ours in softmax rows=4096 dtype_of_input=bf16": 250000,
            "Torch (jit) in softmax rows=4096 dtype_of_input=bf16": "skipped",
        },
        "triton.csv": {
            "Ours M=256 N=64": 12500,
            "Torch M=256 N=64": 20250,
            "Ours M=4096 N=64": 250000,
            "Torch M=4096 N=64": "skipped",
        },
        "vulkan-timings.log": {
            "MUL_MAT q4_K m=256 n=16 k=256": 20000,
            "RMS_NORM_MUL RMS_NORM(256,16,1,1)": 2500,
        },
        "pytest-benchmark.json": {"test_add[8] in=a.py": 2e6, "test_add[8] in=b.py": 4e6},
    }.items(),
)
def test_each_format_is_read_whole_among_log_lines(kg, name, expected):
    noise = (FIXTURES.parent / "harmless.log").read_text()
    done = read(kg, noise + fixture(name), "--unit", "us")
    assert outcomes(done) == expected
    assert "unread" not in done.json["context"]


@pytest.mark.parametrize("name", ["google.csv", "triton.csv"])
@pytest.mark.parametrize(("separator", "mark"), [("\t", "."), (";", ",")])
def test_a_spreadsheet_may_save_a_csv_again(kg, name, separator, mark):
    rows = csv.reader(fixture(name).replace("long, 2", "long").splitlines())
    text = "".join(separator.join(row).replace(".", mark) + "\n" for row in rows)
    times = [entry["time_ns"] for entry in read(kg, fixture(name), "--unit", "us").cases]
    assert [entry["time_ns"] for entry in read(kg, text, "--unit", "us").cases] == times


def test_one_log_may_hold_them_all(kg):
    names = ["llama-batched.md", "google-console.txt", "triton.txt", "google.csv", "llama-metal.md"]
    parts = [fixture(name) for name in names] + [TIMINGS, fixture("pytest-benchmark.json")]
    parts[3] = parts[3].replace("BM_", "CSV_")
    apart = sorted(entry["id"] for part in parts for entry in read(kg, part).cases)
    for order in parts, parts[::-1]:
        done = read(kg, "".join(order))
        assert sorted(entry["id"] for entry in done.cases) == apart
        assert "unread" not in done.json["context"]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        (BATCHED, "|   128 |     16 |    4 |    576 |    0.2"),
        (BATCHED, "| 128 | 16 | 4 | 576 | 0.2 | fast | 0.4 | 80.00 | 0.6 | 476.19 |"),
        (SWEEP + "| 8 | 4 | 0 | 0.1 | 80.00 | 0.1 | 40.00 |\n", BATCHED.splitlines()[-1]),
        (COMPARISON, "| Test GPU | tiny 1B Q4_0 | 64 | pp64 | 10.00 |"),
        (OPERATIONS + "| CPU | ADD | n=1 | 2 | 2 | 1 |\n", "| CPU | ADD | n=2 | N/A | N/A | nan |"),
        (CONSOLE, "BM_late      3.00 ms      3.0"),
        (fixture("google.csv"), '"BM_late",100,3.0'),
        (fixture("google.csv"), "BM_late,100,3.0"),
        (fixture("google.csv"), "Total,100,3.0,3.0,,,,,,"),
        (table([10]), "M rows first second  Ours\n0  1  a  b  1.5\n"),
        (fixture("triton.txt"), "2  8192           bf16          0.5"),
        (fixture("triton.txt"), "..  ...  ...  ...  ..."),
        (fixture("triton.csv"), "8192.000000,64"),
        (fixture("triton.csv"), "8192.000000,64.000000,OOM,1.5"),
        (TIMINGS.split("Total")[0], "ADD: 2 x 1"),
        (TIMINGS.split("Total")[0], "loading ...ADD: 2 x 1.5 us"),
        (TIMINGS, "Vulkan Timings:"),
        (table([10]), '{"n_kv_max": 512, "pp": 8, "tg'),
    ],
)
def test_a_row_that_cannot_be_read_keeps_the_gate_from_passing(kg, text, row):
    done = compare(kg, text + row, text + row, "--unit", "us", status=4)
    assert f"line {text.count(chr(10)) + 1}" in done.json["unjudged"][0]


def test_a_batch_has_its_banner_and_device_and_compares_with_jsonl(kg):
    done = read(kg, BATCHED)
    assert done.json["devices"][0]["name"] == "Test GPU (test)"
    assert {"fa": 1, "ngl": 99}.items() <= done.cases[0]["settings"].items()
    line = {"flash_attn": 1, "pp": 128, "tg": 16, "t_pp": 0.1, "speed_pp": 1000, "speed_tg": 40}
    new = "\n".join(json.dumps({**line, "pl": size}) for size in (1, 2))
    assert sorted(ratios(compare(kg, BATCHED, new, status=1)).values()) == [1, 1.25, 1.25, 2]


def test_batches_of_other_settings_or_models_are_not_averaged(kg):
    assert len(read(kg, BATCHED * 2).cases) == 4
    assert len(read(kg, BATCHED + BATCHED.replace("flash_attn = 1", "flash_attn = 0")).cases) == 8
    models = "".join(f"loaded 9 tensors from {name}.gguf\n{BATCHED}" for name in "ab")
    assert len(read(kg, models).cases) == 8


def test_a_sweep_has_a_case_for_each_depth_and_none_for_a_phase_without_tokens(kg):
    rows = "| 8 | 0 | 0 | 0.1 | 80.00 | 0.0 | nan |\n| 8 | 0 | 8 | 0.2 | 40.00 | 0.0 | nan |\n"
    logged = "".join(f"0.01.002 I {line}\n" for line in (SWEEP + rows).splitlines())
    for text in SWEEP + rows, logged:
        assert outcomes(read(kg, text)) == {
            "PP=8 TG=0 N_KV=0 prompt": 1.25e7,
            "PP=8 TG=0 N_KV=8 prompt": 2.5e7,
        }
    compare(kg, SWEEP + rows, SWEEP + rows + "main: llama_decode() failed\n", status=3)


def test_a_comparison_is_both_sides_of_a_gate(kg):
    plain = COMPARISON.replace("|", " ").replace(":", "-")
    for text in COMPARISON, plain, read(kg, COMPARISON).stdout:
        assert ratios(both_sides(kg, text, 1)) == {
            "tiny 1B Q4_0 pp64 n_ubatch=8": pytest.approx(400 / 404, rel=1e-5),
            "tiny 1B Q4_0 pp64 n_ubatch=32": 2,
            "tiny 1B Q4_0 tg16 @ d512": 0.5,
        }


def test_nothing_beside_a_comparison_is_passed_over(kg):
    passing = COMPARISON.replace(" 500.00", "1000.00")
    both_sides(kg, passing, 0)
    both_sides(kg, passing + "Aborted (core dumped)\n", 3)
    both_sides(kg, passing + COMPARISON.replace("fused", "other"), 1)
    assert "has no base" in both_sides(kg, passing + table([10]), 4).json["unjudged"][0]
    assert "two result files" in both_sides(kg, table([10]), 2).stderr


def test_small_rates_of_operations_are_not_judged_by_their_rounding(kg):
    rows = (
        "| CUDA0 | ADD | n=1 | 0.02 | 0.01 | 0.99 |\n| CUDA0 | ADD | n=2 | 8.00 | 4.00 | 0.50 |\n"
    )
    assert ratios(both_sides(kg, OPERATIONS + rows, 1)) == {
        "ADD(n=1)": pytest.approx(1 / 0.99, rel=1e-5),
        "ADD(n=2)": 2,
    }


def test_google_s_formats_compare_with_each_other(kg):
    header = "".join(CONSOLE.splitlines(keepends=True)[:4])
    base = google(("BM_copy/64", 6250, {}))
    assert ratios(compare(kg, base, header, status=1)) == {"BM_copy/64": 2}
    twice = header + "BM_copy/64   13.0 us   13.0 us   9\n"
    assert list(outcomes(read(kg, twice)).values()) == [12500, 13000]
    for failed in (
        header + "BM_late ERROR OCCURRED: 'no card'\n",
        fixture("google.csv") + "BM_late,,,,,,,,TRUE,no card\n",
    ):
        last = read(kg, failed).cases[-1]
        assert (last["status"], last["reason"]) == ("crashed", "no card")


def test_blocks_of_one_graph_are_repetitions_after_a_warm_up(kg):
    def block(time, other):
        return f"Vulkan Timings:\nADD: 2 x {time} us\n{other}: 1 x 5 us\n"

    text = block(900, "MUL") + block(10, "MUL") + block(12, "MUL") + block(3, "GLU")
    done = read(kg, text)
    assert outcomes(done) == {
        "ADD occurrence=1/2": 11000,
        "MUL": 5000,
        "ADD occurrence=2/2": 3000,
        "GLU": 5000,
    }
    assert not any(entry.get("trials") for entry in done.cases)
    titled = f"Before:\n{block(10, 'MUL')}After:\n{block(20, 'MUL')}"
    assert "a before and an after" in read(kg, titled).stderr


def test_a_rate_falls_when_the_time_grows_and_pairs_with_no_other_unit(kg):
    def rates(label, figure):
        return f"size,Ours ({label})\n16.000000,{figure}\n"

    assert ratios(compare(kg, rates("GB/s", 80), rates("GB/s", 40), status=1)) == {
        "Ours size=16": 2
    }
    compare(kg, rates("GB/s", 80), rates("ms", 80), status=4)
    compare(kg, rates("", 80), rates("", 40), "--unit", "TFLOPS", status=1)
    compare(kg, rates("", 80), rates("", 40), "--unit", "ms")
    assert "not read" in kg("report", "-", stdin=rates("items / s", 80), status=2).stderr


def test_older_tables_have_axes_of_whole_numbers_or_texts(kg):
    text = "      M  causal       Ours      Torch\n0  16.0    True  10.000000  20.000000\n"
    assert outcomes(read(kg, text, "--unit", "ns")) == {
        "Ours M=16 causal=1": 10,
        "Torch M=16 causal=1": 20,
    }
    cut = "      M  ...  Torch\n0  16.0  ...  2.5\n"
    assert "left columns out" in kg("report", "-", "--unit", "ms", stdin=cut, status=2).stderr


def test_every_reader_of_files_takes_the_unit(kg):
    (kg.folder / "runs").mkdir()
    files = [kg.write(f"runs/{run}.csv", fixture("triton.csv")) for run in range(6)]
    for command in ["report", files[0]], ["report", *files[:2]]:
        assert "Ours" in kg(*command, "--unit", "us", "--all").stdout
    assert "3 cases over 6 runs" in kg("history", "runs", "--unit", "us").stdout
    assert "--unit needs --command" in kg("ab", "--base", "HEAD", "--unit", "us", status=2).stderr


def test_ab_and_bisect_take_the_unit(kg):
    project = Project(kg)
    commits = []
    for time in 1.5, 3.5:
        project.kg.write("rows.csv", f"size,Ours\n16.0,{time}\n")
        commits.append(project.commit(1))
    command = ["--command", "cat rows.csv", "--unit", "ms", "--trials", 3, "--format", "json"]
    done = project.kg("ab", "--base", commits[0], *command, status=1)
    assert ratios(done) == {"Ours size=16": pytest.approx(3.5 / 1.5, rel=1e-5)}
    found = project.kg("bisect", "--good", commits[0], "--bad", commits[1], *command)
    assert found.json["commit"] == commits[1]


def test_across_takes_a_setting_or_a_parameter(kg):
    def across(text, *arguments, **options):
        return kg("compare", "-", "--format", "json", "--across", *arguments, stdin=text, **options)

    text = table([0, 0, 10], [99, 0, 40], [0, 1, 20], [99, 1, 100], columns="ngl | fa |")
    assert sorted(ratios(across(text, "ngl")).values()) == [0.2, 0.25]
    assert sorted(ratios(across(text, "ngl", "--base", 99)).values()) == [4, 5]
    across(text, "ngl", "--base", 99, "--threshold", 5, status=1)
    assert sorted(ratios(across(BATCHED, "b")).values()) == [0.625, 0.8]
    assert "did you mean 'ngl'" in across(text, "ngk", status=2).stderr
    assert "has the ngl '50'" in across(text, "ngl", "--base", 50, status=2).stderr
    new = table([50, 0, 20], [50, 1, 20], columns="ngl | fa |")
    assert sorted(ratios(compare(kg, text, new, "--across", "ngl", "--base", 0)).values()) == [
        0.5,
        1,
    ]


@pytest.mark.parametrize(("printed", "trials"), [("12.5", 0), ("12.6", 2)])
def test_a_run_s_table_and_its_json_count_once(kg, printed, trials):
    row = {"name": "BM_copy", "real_time": 12.5312, "time_unit": "us", "iterations": 900}
    document = json.dumps({"context": {}, "benchmarks": [row]})
    console = f"Benchmark  Time  CPU  Iterations\nBM_copy  {printed} us  12.4 us  900\n"
    files = [kg.write("run.txt", console), kg.write("run.json", document)]
    for done in (read(kg, console + document), kg("import", *files)):
        assert len(done.case["source"].get("values", [])) == trials


def test_an_odd_cell_in_a_plot_s_first_row_does_not_refuse_the_file(kg):
    done = read(kg, "N,Ours (ms),Torch (ms)\n1024.0,1.5,OOM\n2048.0,2.5,3.5\n")
    assert [case["id"] for case in done.cases] == ["Ours N=1024", "Ours N=2048", "Torch N=2048"]
    assert "'OOM' is not a number" in done.json["context"]["unread"][0]
