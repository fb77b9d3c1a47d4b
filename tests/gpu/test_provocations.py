"""The bugs that only a provoked launch shows, on the card."""

import pytest
from driver import BUILD

pytestmark = pytest.mark.parametrize("backend", ["cuda"], indirect=True)

# By variant, what its finding must say.
FAULTS = {
    "clears-without-barrier": "delays",
    "clears-while-others-add": "delays",
    "scans-unset-padding": "shared-poison",
    "prefetches-past-end": "unmapped-end",
    "asks-for-128-kib": "shared memory",
    "total-from-the-host": "graph",
    "keeps-answer": "new-inputs",
    "never-joins": "does not join",
    "waits-and-never-joins": "early-read",
    "keeps-first-experts": "wrong",
    "fast-path-drops-tail": "tokens=4096",
}


def finding_of(plain, name, *arguments):
    plugin = ["--plugin", BUILD / "plugins/faults.so", f"moe_align/cuda/{name}"]
    (finding,) = plain("check", *plugin, *arguments, "--format", "json", status=3).json["findings"]
    return " ".join(finding[key] for key in ("summary", "reason", "id"))


@pytest.mark.parametrize("name", FAULTS)
def test_a_plain_check_finds_it(plain, backend, name):
    assert FAULTS[name] in finding_of(plain, name)


@pytest.mark.parametrize("name", ["clears-without-barrier", "clears-while-others-add"])
def test_a_race_is_found_with_every_seed(plain, backend, name):
    for seed in range(2, 11):
        finding_of(plain, name, "--seed", seed)


def test_attention_skips_a_case_that_only_a_t4_s_own_code_could_fit(plain, backend):
    case = "attention/cuda/auto/q_len=1,kv_len=1,head_dim=256"
    done = plain.run(case, "--sm", "t4", "--timer", "none", status=None)
    is_later_card = done.json["devices"][0]["compute_capability"] >= 80
    assert done.case["status"] == ("skipped" if is_later_card else "ok")


def test_exec_finds_a_race_in_an_unmodified_program(plain, backend):
    racer = BUILD / "tests" / "racer"
    runs = plain("exec", "--delays", "--format", "json", "--", racer, status=3).json["runs"]
    assert [run["status"] for run in runs] == ["ok", "failed", "failed", "failed"]
    plain("exec", "--delays", "--", racer, "with its barrier")
