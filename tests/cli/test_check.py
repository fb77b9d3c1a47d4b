"""`check`: its search on the scripted back end, and the planted faults on lavapipe."""

import shlex
import signal
from xml.etree import ElementTree

import pytest
from driver import devices, sets, wait_until

CARD = {"partitions": True, "sm_count": 132, "subgroup_size": 32, "subgroup_sizes": [32, 64]}


@pytest.fixture
def check(kg):
    kg.environment |= devices(CARD)

    def check(*arguments, **options):
        return kg("check", *kg.plugin("planted"), "--format", "json", *arguments, **options)

    return check


def by_name(done):
    return {found["variant"].split("/")[2]: found for found in done.json["findings"]}


def point(finding):
    return finding["id"].split("/")[3]


def test_a_count_that_the_shape_must_divide_is_found_with_nearly_every_seed(check):
    runs = [check("corner/*/modulo", "--seed", seed, status=None) for seed in range(2, 12)]
    assert sum(len(done.json["findings"]) for done in runs) >= 9


def test_it_finds_each_corner_with_no_hint_and_shrinks_it(kg, check):
    names = ["modulo", "ragged", "overflows", "wide", "racy", "crashes"]
    done = check(*(f"corner/*/{name}" for name in names), status=3)
    found = by_name(done)
    assert found.keys() == set(names)

    assert point(found["modulo"]).startswith("length=300,rows=32,group=1,values=normal,sm=")
    assert found["modulo"]["summary"].startswith(
        "wrong at 16, 32, 64, 80, 128 SMs (RTX 4090, V100); right at 1-4, 8, 24, "
    )
    assert 132 in found["modulo"]["sm_counts"]["right"]
    assert point(found["ragged"]) == "length=65,rows=1,group=1,values=normal"
    assert "edge of a tile" in found["ragged"]["advice"]
    assert found["overflows"]["summary"].endswith("right with length=999 or values=normal")
    assert found["wide"]["subgroup_sizes"] == {"failing": [64], "right": [32]}
    assert "race" in found["racy"]["advice"]
    assert point(found["crashes"]) == "length=1,rows=8,group=8,values=normal"
    assert found["crashes"]["status"] == "crashed"
    # Their size bounds how often large cases are tried again.
    assert {"work" in case for case in done.cases if case["status"] == "crashed"} == {True}

    for name in ("modulo", "wide"):
        again = kg(*shlex.split(found[name]["reproduce"])[1:], "--format", "json", status=3)
        assert by_name(again)[name]["id"] == found[name]["id"]


def test_a_sound_variant_passes_and_a_seed_fixes_the_search(kg, check):
    first, again = (check("corner/*/sound", "--seed", 5).cases for _ in range(2))
    assert [case["id"] for case in first] == [case["id"] for case in again]
    assert {case["status"] for case in first} == {"ok"}
    lengths = {case["params"]["length"] for case in first}
    assert {1} < lengths
    assert any(length > 8 and (length - 1) & (length - 2) == 0 for length in lengths)
    assert {case["sm"]["mode"] for case in first if case["sm"]} == {"partition", "pretend"}
    other = check("corner/*/sound", *sets(group=2), "--seed", 6, "--subgroup", 64).cases
    assert {case["params"]["length"] for case in other} != lengths
    assert {(case["params"]["group"], case["method"]["subgroup_size"]) for case in other} == {
        (2, 64)
    }


def test_a_large_pin_leaves_the_other_axes_room(check):
    # One row of this length takes most of a round's work.
    cases = check("corner/*/sound", *sets(length=400000)).cases
    assert 4 < max(case["params"]["rows"] for case in cases) <= 10


def test_pins_and_every_count_that_is_named(kg, check):
    pins = [*sets(length=4096, rows=32, group=1, values="normal"), "--subgroup", 32]
    done = check("corner/*/modulo", *pins, "--sm", "32,64,rtx4090-laptop,rtx4090,132", status=3)
    summary = "wrong at 32, 64, 128 SMs (RTX 4090); right at 76, 132"
    assert by_name(done)["modulo"]["summary"] == summary
    assert len(check("corner/*/sound", *pins, "--sm", "1:256").cases) == 256

    kg("check", *kg.plugin("planted"), "corner/*/modulo", *pins, "-o", "out.xml", status=3)
    assert ElementTree.parse(kg.folder / "out.xml").find(".//failure") is not None


def test_a_pin_is_named_as_the_cause_only_where_the_card_as_it_is_was_right(check):
    names = [f"corner/*/{name}" for name in ("ragged", "modulo", "wide")]
    found = by_name(check(*names, *sets(rows=32), "--sm", 128, "--subgroup", 64, status=3))
    assert found["ragged"]["summary"] == "wrong at all 2 SM counts tried; right with length=64"
    assert point(found["ragged"]) == "length=65,rows=32,group=1,values=normal"
    assert "--subgroup" not in found["ragged"]["reproduce"]
    assert found["modulo"]["summary"].startswith("wrong at 128 SMs (RTX 4090); right at 132")
    assert "depends on the SM count" in found["modulo"]["advice"]
    assert found["wide"]["summary"] == (
        "wrong at all 2 SM counts tried; only with subgroups of 64, not of 32"
    )


def test_one_count_alone_is_not_named(check):
    found = by_name(check("corner/*/ragged", "--sm", 132, status=3))
    assert found["ragged"]["summary"] == "wrong; right with length=64"


def test_a_hang_on_a_small_card_is_found_and_one_on_a_pretended_card_excused(check):
    patterns = [
        f"corner/*/{name}/length=1,rows=1,group=1,values=normal"
        for name in ("small-cards", "waits")
    ]
    done = check(*patterns, "--sm", "8,64,170,188", "--subgroup", 32, "--timeout", 1, status=3)
    (found,) = done.json["findings"]
    assert found["summary"] == "hangs at 8 SMs; right at 64, 170, 188"
    assert "not resident" in found["advice"]
    waits = [case["status"] for case in done.cases if case["variant"] == "waits"]
    assert waits == ["ok", "ok", "skipped"]


def test_a_check_that_could_not_look_does_not_pass(check):
    assert "had its turn" in check("corner/*/sound", "--budget", 0.001, status=4).stderr
    assert "no point makes sense" in check(*sets(rows=3, group=2), status=4).stderr
    assert "no subgroups of 16" in check("--subgroup", 16, status=2).stderr


def test_an_explanation_that_the_budget_cut_short_says_so(check):
    pins = [*sets(length=1, rows=1, group=1, values="normal"), "--subgroup", 32, "--sm", 8]
    done = check("corner/*/small-cards", *pins, "--timeout", 4, "--budget", 3, status=3)
    assert by_name(done)["small-cards"]["summary"].endswith("before it could say more")


def test_a_plug_in_for_another_back_end_is_not_blamed_on_the_pins(plain_lavapipe):
    done = plain_lavapipe("check", *plain_lavapipe.plugin("planted"), status=4)
    assert "--plugin has no variant for the devices in use" in done.stderr


def test_an_interrupted_check_keeps_its_cases(kg):
    words = ["check", *kg.plugin("planted"), "corner/*/sound", "--budget", 600, "-o", "out.json"]
    with (kg.folder / "log").open("w") as log, kg.start(*words, stderr=log) as process:
        wait_until(lambda: "small shapes" in (kg.folder / "log").read_text())
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0].endswith("; not finished\n")
    assert process.returncode == -signal.SIGINT
    assert kg.read("out.json")["context"]["interrupted"]
    assert kg.read("out.json")["cases"]


# What each planted Vulkan fault is to be called. test_vulkan_provocations.py has the rest.
ADVICE = {
    "streamk-swapped-modulo": "depends on the SM count",
    "sm-count-hard-coded": "depends on the SM count",
    "drops-ragged-tile": "edge of a tile",
    "counters-not-zeroed": "takes its scratch for zeros",
    "skips-last-row": "never written",
    "reads-past-end": "read past an input's end",
    "counts-invalid-ids": "writes out of bounds",
    "f16-accumulator": "overflows",
    "no-running-maximum": "overflows",
    "subgroup-of-8": "assumes a subgroup size",
    "missing-barrier": "",  # on a CPU it can be wrong in the same way every time
    "own-rank-first": "different orders",
    "changes-input": "changes an input",
}


def test_every_planted_vulkan_fault_is_found_and_named(plain_lavapipe):
    faults = ["--plugin", plain_lavapipe.build / "plugins" / "faults.so"]
    patterns = [f"*/vulkan/{name}" for name in ADVICE]
    found = by_name(plain_lavapipe("check", *faults, *patterns, "--format", "json", status=3))
    assert found.keys() == ADVICE.keys()
    assert {
        name: found[name]["advice"]
        for name in ADVICE
        if ADVICE[name] not in (found[name]["advice"] or "")
    } == {}


def test_a_planted_order_of_summing_is_right_for_two_ranks(plain_lavapipe):
    faults = ["--plugin", plain_lavapipe.build / "plugins" / "faults.so"]
    pattern = "all_reduce/vulkan/own-rank-first/ranks=2,bytes=100004"
    assert plain_lavapipe.run(pattern, *faults, "--timer", "none").case["status"] == "ok"


def test_the_swapped_modulo_is_wrong_on_one_rtx_4090_and_right_on_the_other(plain_lavapipe):
    faults = ["--plugin", plain_lavapipe.build / "plugins" / "faults.so"]
    shape = "batch=1,heads=32,kv_heads=8,q_len=64,kv_len=320,head_dim=64,mask=none,dtype=f16"
    patterns = [f"attention/vulkan/{name}/{shape}" for name in ("streamk-*", "flash-streamk")]
    words = [*faults, *patterns, "--sm", "76,128,132", "--timer", "none"]
    cases = plain_lavapipe.run(*words, status=3).cases
    wrong = [(case["variant"], case["sm"]["count"]) for case in cases if case["status"] != "ok"]
    assert (len(cases), wrong) == (6, [("streamk-swapped-modulo", 128)])
