"""What kerngate makes of a real card's Vulkan driver."""

import pytest
from sliced import assert_views_are_tried

pytestmark = pytest.mark.parametrize("backend", ["vulkan"], indirect=True)


def test_the_card_s_timestamps_pass_in_every_worker(probe):
    done = probe("--trials", 3, "--ceilings", "none")
    assert (done.case["method"]["timer"], len(done.case["trials_ns"])) == ("timestamps", 3)
    assert "host's clock" not in done.stderr


def test_212_bytes_of_push_constants_reach_the_shader(plain, backend):
    options = [*plain.plugin("pushing"), "--timer", "none"]
    case = plain.probe(f"probe/{backend}/pushing", *options, status=None).case
    if "the device allows 128" in (case.get("reason") or ""):
        pytest.skip(case["reason"])
    assert case["status"] == "ok"


def test_the_host_can_time_the_card(probe):
    case = probe("--timer", "host", "--trials", 1, "--ceilings", "none").case
    assert (case["status"], case["method"]["timer"]) == ("ok", "host")


def test_views_reach_a_shader(plain, backend):
    assert_views_are_tried(plain, "--device", backend)
