"""Every variant, on the card."""

import shutil

import pytest
import shapes
from driver import sets, suite

# Shapes that fill a card, and so take the paths that small ones do not.
LARGE = {
    "moe_align": {"match": "moe_align", "set": {"tokens": 300_001, "routing": "all", "invalid": 3}},
    "attention": {
        "match": "attention",
        "except": "*/cudnn",  # it compiles a kernel for each case
        "set": {"batch": 3, "heads": 24, "kv_heads": 4, "q_len": 515, "kv_len": 449},
        "points": [
            {"head_dim": [64, 80, 128, 256], "mask": "all"},
            {"head_dim": [64, 80, 128, 256], "mask": "causal", "dtype": "bf16"},
            {"head_dim": [64, 128], "q_len": 1100, "kv_len": [900, 2900], "mask": "all"},
            {"q_len": [2, 512], "kv_len": 520, "mask": ["causal", "additive"], "values": "skewed"},
            {"head_dim": [64, 80, 128, 256], "q_len": [1, 30], "kv_len": 5001, "mask": "all"},
        ],
    },
}


def verify(plain, backend, *sweeps, **options):
    path = plain.write("shapes.json", suite(*sweeps))
    arguments = ["--suite", path, "--device", backend, "--trials", 1, "--budget-ms", 1]
    done = plain.run(*arguments, **options)
    # A variant may decline a point, with its reason. `auto` takes them all.
    declined = [case for case in done.cases if case["status"] != "ok"]
    assert [case["id"] for case in declined if case["variant"] == "auto"] == []
    assert all(case["status"] == "skipped" and case["reason"] for case in declined)
    return done


@pytest.mark.parametrize("problem", ["moe_align", "attention"])
def test_every_variant_is_right(plain, backend, problem):
    cases = verify(plain, backend, shapes.sweeps(problem), LARGE[problem]).cases
    references = {case["verification"]["reference"] for case in cases if case["status"] == "ok"}
    assert references == ({"host", "device"} if problem == "attention" else {"host"})


@pytest.mark.parametrize("backend", ["vulkan"], indirect=True)
def test_cooperative_matrix_2_takes_every_head_on_nvidia_s_driver(plain, backend):
    axes = sets(head_dim="64,80,128,256", heads=1, kv_heads=1, q_len="1,64,200", kv_len=300)
    arguments = ["attention/vulkan/flash-coopmat2", *axes, "--device", backend, "--timer", "none"]
    done = plain.run(*arguments, status=None)
    if not done.json["devices"][0]["driver"].startswith("NVIDIA"):
        pytest.skip("only NVIDIA's driver has all of VK_NV_cooperative_matrix2")
    assert [case["status"] for case in done.cases] == ["ok"] * 12


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_kernels_are_clean_under_compute_sanitizer(plain, backend, tool):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    wrapper = ["compute-sanitizer", "--tool", tool, "--log-file", "tool.log"]
    wide = {"match": "attention", "set": {"batch": 40, "q_len": 70, "kv_len": 70, "head_dim": 80}}
    sweeps = shapes.sweeps("moe_align"), shapes.sweeps("attention"), wide
    sweeps = [{**sweep, "except": "*/cudnn"} for sweep in sweeps]
    if tool == "racecheck":  # which is slow
        sweeps.pop()
    done = verify(plain, backend, *sweeps, wrapper=wrapper)
    assert "under compute-sanitizer" in done.stderr
    summary = (plain.folder / "tool.log").read_text()
    assert "SUMMARY: 0 " in summary, summary


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_compute_sanitizer_sees_past_a_buffer_s_end(plain, probe):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not installed")
    probe(fault="past-end", wrapper=["compute-sanitizer", "--log-file", "tool.log"], status=None)
    assert "Invalid __global__" in (plain.folder / "tool.log").read_text()


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_ncu_sees_one_launch_of_the_variant_alone(plain, backend):
    if not shutil.which("ncu"):
        pytest.skip("ncu is not installed")
    wrapper = [
        "ncu",
        "--clock-control",
        "none",
        "--section",
        "LaunchStats",
        "--log-file",
        "tool.log",
    ]
    done = plain.run("moe_align/cuda/expert-split", *sets(tokens=64), wrapper=wrapper)
    assert (done.case["status"], done.case["time_ns"]) == ("ok", None)
    assert (plain.folder / "tool.log").read_text().count("Registers Per Thread") == 1
