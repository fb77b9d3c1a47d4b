"""--sm on `run`, and ranks on several cards, on scripted devices."""

import pytest
from driver import devices, sets, suite

CARD = {"partitions": True, "sm_count": 132}
SOUND = "corner/scripted/sound"


@pytest.fixture
def run(kg):
    kg.environment |= devices(CARD)

    def run(*arguments, **options):
        return kg.run(*kg.plugin("planted"), "--trials", 3, *arguments, **options)

    return run


def modes(done):
    return {case["sm"]["count"]: case["sm"]["mode"] for case in done.cases}


def test_a_partition_is_exact_or_else_the_count_is_pretended(run):
    done = run(SOUND, "--sm", "7,RTX4090-laptop,128:132:+4,rtx5090")
    pretended = {7: "pretend", 170: "pretend"}
    assert modes(done) == {76: "partition", 128: "partition", 132: "partition", **pretended}
    assert done.cases[1]["id"].endswith(",values=normal,sm=76")
    assert done.cases[1]["sm"]["cards"] == ["RTX 4080", "RTX 4090 Laptop"]
    assert done.cases[0]["time_ns"]["estimate"] == pytest.approx(1e6 / 7, abs=1)
    assert run(done.cases[1]["id"]).case["sm"]["count"] == 76


def test_a_mode_that_is_asked_for_is_kept_to(run):
    assert modes(run(SOUND, "--sm", "76", "--sm-mode", "pretend")) == {76: "pretend"}
    odd, even, large = run(SOUND, "--sm", "7,8,200", "--sm-mode", "partition").cases
    assert odd["reason"] == "no partition of exactly 7 SMs: Scripted device would grant 8"
    assert even["status"] == "ok"
    assert "the card has 132" in large["reason"]


def test_more_sms_that_are_slower_are_a_cliff(run):
    cases = run(SOUND, "--sm", "64,96,97,100,130").cases
    cliffs = {case["sm"]["count"]: case["cliff"] for case in cases if "cliff" in case}
    assert cliffs.keys() == {100, 130}
    assert cliffs[100] == {"from_sm": 96, "ratio": pytest.approx(1.92, abs=0.001)}


def test_cliffs_follow_a_gate_s_further_trials(kg):
    kg.environment |= devices(CARD)
    sweep = ["probe/*/steered", *sets(rows=3), "--trials", 3]
    kg("baseline", "save", "-", stdin=kg.probe(*sweep, "--sm", 2).stdout)
    gate = [*sweep, "--sm", "2,4", "--baseline"]
    # Both counts are slow at first, and only the one in the baseline is measured again.
    cases = kg.probe(*gate, env={"PROBE_SLOW_TRIALS": "abc"}).cases
    assert [case.get("cliff", {}).get("from_sm") for case in cases] == [None, 2]


def test_blocks_that_must_be_resident_are_not_blamed_for_a_count_the_card_lacks(run):
    arguments = ["corner/*/waits", "corner/*/resident", "--sm", "132,170", "--timeout", 1]
    cases = run(*arguments).cases
    assert [case["status"] for case in cases] == ["ok", "skipped"] * 2
    assert all("resident together" in case["reason"] for case in cases[1::2])
    hung = run("corner/*/small-cards", "--sm", 7, "--timeout", 0.2, status=3).case
    assert (hung["status"], hung["sm"]["mode"]) == ("timeout", "pretend")


def test_a_baseline_keeps_each_count_apart(kg, run):
    path = kg.write("counts.json", suite({"match": SOUND, "set": {"sm": ["a100", 7]}}))
    kg.write("main.json", run("--suite", path).json)
    kg("baseline", "save", "main.json")
    rows = run("--baseline").json["comparison"]["rows"]
    assert sorted((row["id"][-6:], row["verdict"]) for row in rows) == [
        ("l,sm=7", "same"),
        ("sm=108", "same"),
    ]
    assert len(run("--baseline", "--sm", 108).json["comparison"]["rows"]) == 1
    kg.write("other.json", run(SOUND, "--sm", "7,108", "--sm-mode", "pretend").json)
    rows = kg("compare", "main.json", "other.json", "--format", "json", status=4).json["rows"]
    assert [row["verdict"] for row in rows] == ["missing", "new", "same"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sm", "nonesuch"], "unknown card 'nonesuch'; give a number, or one of known, t4, "),
        (["--sm", "0"], "it takes 1 to 4096"),
        (sets(sm=4), "with --sm"),
    ],
)
def test_bad_counts(run, arguments, message):
    assert message in run(SOUND, *arguments, status=2).stderr


def test_ranks_get_linked_cards_of_one_model_where_there_are_enough(kg):
    linked = {"link": "a"}
    cards = devices(linked, {"link": "b"}, linked, {**linked, "name": "Other"}, linked)
    arguments = ["probe/*/right", *sets(ranks="1,3,4"), "--device", "all", "--trials", 2]
    done = kg.probe(*arguments, env=cards)
    peers = [[peer["index"] for peer in card.get("peers", [])] for card in done.json["devices"]]
    assert peers == [[2, 4], [], [4, 0], [], [0, 2]]
    spread = [case for case in done.cases if "cards" in case["method"]]
    assert [(case["device"][-1], case["params"]["ranks"]) for case in spread] == [
        (card, 3) for card in "024"
    ]
    assert {case["ranks"]["placement"] for case in spread} == {"a card for each rank"}
    assert done.cases[2]["ranks"]["placement"] == "ranks share one device"
