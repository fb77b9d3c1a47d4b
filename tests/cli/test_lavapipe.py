"""The real Vulkan back end and shaders, on Mesa's CPU driver."""

import pytest
import shapes
from driver import recent_lavapipe_environment, sets, suite

STEERED = "probe/vulkan/steered"
FLASH = "attention/vulkan/flash"
ON_CPU = ["--device", "vulkan:0"]


def lacks_an_extension(case):
    if case["status"] != "skipped":
        return False
    return "coopmat" in case["variant"] or case["reason"].startswith("not built: glslc")


def statuses(cases):
    """Of the cases but those that need what this driver, or this shader compiler, lacks."""
    return {case["status"] for case in cases if not lacks_an_extension(case)}


def verify(tool, problem, *arguments, **options):
    path = tool.write("shapes.json", suite(shapes.sweeps(problem)))
    done = tool.run("--suite", path, "--trials", 1, "--budget-ms", 0.001, *arguments, **options)
    assert statuses(done.cases) == {"ok"}
    return done


@pytest.mark.parametrize("problem", ["moe_align", "attention"])
def test_every_variant_is_right_at_awkward_shapes(lavapipe, problem):
    verify(lavapipe, problem)


def test_moe_align_is_right_with_another_subgroup_size(lavapipe):
    done = verify(lavapipe, "moe_align", "--timer", "none", env={"LP_NATIVE_VECTOR_WIDTH": "128"})
    assert done.json["devices"][0]["subgroup_size"] == 4


def test_the_attention_stand_in_agrees_with_the_host(lavapipe):
    done = verify(lavapipe, "attention", FLASH, "--timer", "none", "--reference", "device")
    assert {case["verification"]["reference"] for case in done.cases} == {"device"}


def verify_points(tool, variant, points, **options):
    sweep = {"match": variant, "set": {"heads": 1, "kv_heads": 1, "head_dim": 64}, "points": points}
    path = tool.write("points.json", suite(sweep))
    return tool.run("--suite", path, "--timer", "none", **options).cases


def shaders_launched(case):
    return [launch["name"] for launch in case["launches"]]


def test_stream_k_is_right_wherever_the_cuts_fall(lavapipe):
    points = [
        {"q_len": [1, 129, 400], "kv_len": [130, 600], "mask": "causal"},
        {"batch": 19, "q_len": 7, "kv_len": 190, "mask": "additive"},
    ]
    assert statuses(verify_points(lavapipe, f"{FLASH}-streamk", points)) == {"ok"}


@pytest.mark.parametrize(("kv_len", "shaders"), [(64, ["flash"]), (128, ["flash", "fixup"])])
def test_stream_k_has_a_fixup_only_when_a_tile_is_shared(lavapipe, kv_len, shaders):
    shape = sets(heads=1, kv_heads=1, q_len=1, kv_len=kv_len, head_dim=64)
    case = lavapipe.run(f"{FLASH}-streamk", *shape, "--trials", 1, "--budget-ms", 0.001).case
    assert shaders_launched(case) == shaders


def test_cooperative_matrices_are_right_on_a_recent_lavapipe(lavapipe):
    env = recent_lavapipe_environment()
    if not env:
        pytest.skip("needs conda-forge's mesa-lavapipe, which `make test` installs if it has conda")
    # Few, since each is a pipeline that lavapipe takes seconds to compile. The last has two strips
    # in a subgroup, and more heads than are reordered together.
    points = [
        {"heads": 2, "q_len": 75, "kv_len": 45, "mask": "causal"},
        {"heads": 3, "q_len": 7, "kv_len": 333, "head_dim": 80, "mask": "additive"},
        {"q_len": 3, "kv_len": 136, "mask": "additive"},
        {"batch": 17, "heads": 2, "q_len": 128, "kv_len": 130, "mask": "causal"},
    ]
    cases = verify_points(lavapipe, f"{FLASH}-coopmat", points, env=env, status=None)
    if "not built" in (cases[0].get("reason") or ""):
        pytest.skip(cases[0]["reason"])
    assert [case["status"] for case in cases] == ["ok"] * len(points)


def test_a_driver_with_only_part_of_cooperative_matrix_2_skips_its_variant(lavapipe):
    env = recent_lavapipe_environment()
    if not env:
        pytest.skip("needs conda-forge's mesa-lavapipe, which `make test` installs if it has conda")
    (case,) = verify_points(lavapipe, f"{FLASH}-coopmat2", [{"q_len": 9}], env=env, status=None)
    if "not built" in case["reason"]:
        pytest.skip(case["reason"])
    assert case["status"] == "skipped"
    assert "needs VK_NV_cooperative_matrix2" in case["reason"]


def test_quick_is_clean_under_the_validation_layers(lavapipe):
    env = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG": "layer"}
    done = lavapipe.run("--trials", 1, "--reference", "device", env=env)
    assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in done.stderr
    assert "Validation " not in done.stderr
    assert "these are CPU timings" in done.stderr
    problems = {"all_reduce", "attention", "copy", "dispatch", "moe_align", "peak", "qmatmul"}
    assert {case["problem"] for case in done.cases} == problems
    assert statuses(done.cases) == {"ok"}
    ran = [case for case in done.cases if case["status"] == "ok"]
    assert all(case["time_ns"]["estimate"] > 0 for case in ran)
    assert {case["method"]["timer"] for case in ran} == {"timestamps"}


def test_a_case_past_the_driver_s_loop_limit_is_skipped_or_right(lavapipe):
    shape = sets(heads=1, kv_heads=1, q_len=1, kv_len=100_000, head_dim=64)
    cases = lavapipe.run("attention", *shape, "--timer", "none", status=None).cases
    for case in cases:
        if "coopmat" not in case["variant"]:
            assert case["status"] == "ok" or "loops after 65535 iterations" in case["reason"]


def test_ranks_and_barriers(lavapipe):
    case = lavapipe.probe(STEERED, *sets(ranks=3, rows=50), "--trials", 1).case
    assert (case["status"], len(case["launches"])) == ("ok", 9)


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("wrong", "wrong", "out[row=3, column=24]"),
        ("past-end", "wrong", "past its end"),
        ("bad-launch", "crashed", "4294967295 groups in y"),
        ("bad-subgroup", "crashed", "subgroups of 3"),
    ],
)
def test_faulty_dispatches_are_found(lavapipe, fault, status, words):
    case = lavapipe.probe(STEERED, fault=fault, status=3).case
    assert case["status"] == status
    assert words in case["reason"]


def test_cases_that_cannot_run_are_skipped_with_the_reason(lavapipe):
    assert "not built" in lavapipe.probe("probe/vulkan/future", status=4).case["reason"]
    too_large = lavapipe.probe(STEERED, *sets(rows="1Mi", columns=40), status=4).case
    assert "needs 167772160 bytes in buffer in" in too_large["reason"]


def test_a_baseline_from_lavapipe_gates_on_it(lavapipe):
    lavapipe("baseline", "save", "-", stdin=lavapipe.probe(STEERED, "--trials", 3).stdout)
    lavapipe.probe("--baseline", status=4)
    lavapipe.probe("--baseline", *ON_CPU, "--threshold", 1_000_000)
    lavapipe.probe("--baseline", *ON_CPU, fault="wrong", status=3)
