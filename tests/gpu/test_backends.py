"""Timers, faults and the gate, on the card.

Times are checked only against kernels that spin for a set time by the device's clock, to show what
a timer counts. No test says how fast anything must be.
"""

import pytest
from driver import sets

cuda_only = pytest.mark.parametrize("backend", ["cuda"], indirect=True)
either_timer = pytest.mark.parametrize("timer", ["cupti", "events"])


def micros(case):
    return case["time_ns"]["estimate"] / 1000


def timed(probe, timer, fault=None, **axes):
    return probe("--timer", timer, "--trials", 1, *sets(micros=200, **axes), fault=fault).case


@cuda_only
def test_cupti_is_the_default_and_describes_the_launch(probe):
    case = probe("--trials", 1, *sets(micros=200)).case
    assert case["method"] == {"timer": "cupti", "cache": "cold"}
    assert 200 <= micros(case) < 220
    (launch,) = case["launches"]
    assert (launch["grid"], launch["block"]) == ([1, 1, 1], [128, 1, 1])


@cuda_only
@either_timer
def test_a_host_gap_between_launches_stays_out(probe, timer):
    case = timed(probe, timer, "host-gap")
    assert 400 <= micros(case) < 450
    assert "synchronises" not in case["method"]


@cuda_only
@either_timer
def test_a_launcher_that_synchronises_is_timed_ungated_and_marked(probe, timer):
    case = timed(probe, timer, "synchronises")
    assert micros(case) > 2400
    assert case["method"]["synchronises"]


@cuda_only
@pytest.mark.parametrize("fault", ["memset", "copy"])
def test_memsets_and_copies_count(probe, fault):
    assert micros(timed(probe, "cupti", fault)) > 220


@cuda_only
@either_timer
def test_the_default_stream_is_timed_too(probe, timer):
    assert 200 <= micros(timed(probe, timer, "default-stream")) < 250


@cuda_only
def test_work_that_escapes_the_stream_is_refused(probe):
    assert "does not fork" in probe(fault="own-stream", status=3).case["reason"]


@cuda_only
@either_timer
def test_ranks_run_together(probe, timer):
    assert 200 <= micros(timed(probe, timer, ranks=8)) < 400


@cuda_only
@pytest.mark.parametrize("sweep", [[], ["--sm", 16]])
def test_the_hold_on_ranks_is_no_part_of_their_time(probe, sweep):
    case = probe("--trials", 1, *sets(micros=200, ranks=8), *sweep).case
    assert 200 <= micros(case) < 230  # the hold lasts 64 µs


@cuda_only
def test_ranks_that_begin_with_a_memset_are_not_held(probe):
    alone, together = (micros(timed(probe, "cupti", "memset", ranks=n)) for n in (1, 8))
    assert abs(together - alone) < 15


@cuda_only
def test_events_take_over_when_another_tool_has_cupti(probe):
    done = probe("--trials", 1, env={"CUDA_INJECTION64_PATH": "libm.so.6"})
    assert done.case["method"]["timer"] == "events"
    assert "timing with events" in done.stderr


@cuda_only
@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("illegal", "crashed", "ILLEGAL_ADDRESS"),
        ("hang", "timeout", "no end after 2 s"),
    ],
)
def test_a_lost_context_costs_one_case(probe, fault, status, words):
    arguments = [*sets(rows="4,5,6"), "--timeout", 2, "--trials", 1]
    cases = probe(*arguments, fault=fault, env={"PROBE_ROWS": "5"}, status=3).cases
    assert [case["status"] for case in cases] == ["ok", status, "ok"]
    assert words in cases[1]["reason"]


@pytest.mark.parametrize(("fault", "status"), [("past-end", "wrong"), ("bad-launch", "crashed")])
def test_faults_are_found(probe, fault, status):
    assert probe(fault=fault, status=3).case["status"] == status


def test_the_card_s_conditions_are_recorded(probe):
    done = probe("--trials", 1, *sets(ranks=3))
    if "NVIDIA" not in done.json["devices"][0]["name"]:
        pytest.skip("only NVIDIA cards have NVML")
    conditions = done.case["conditions"]
    assert conditions["sm_clock_mhz"]["min"] > 0
    assert {"temperature_c", "throttling", "other_processes"} <= set(conditions)


def test_the_gate_fails_a_slowed_and_a_wrong_kernel(plain, probe):
    plain("baseline", "save", "-", stdin=probe(*sets(micros=200), "--trials", 4).stdout)
    probe("--baseline", "--trials", 4, fault="slow", status=1)
    probe("--baseline", fault="wrong", status=3)


def test_one_card_has_one_uuid_under_both_back_ends(plain):
    found = plain("devices", "--format", "json").json["devices"]
    uuids = {
        backend: {d["uuid"] for d in found if d["backend"] == backend and "NVIDIA" in d["name"]}
        for backend in ("cuda", "vulkan")
    }
    if not all(uuids.values()):
        pytest.skip("no NVIDIA card shows under both back ends")
    assert uuids["cuda"] <= uuids["vulkan"]
