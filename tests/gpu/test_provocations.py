"""The bugs that only a provoked launch shows, on the card."""

import pytest
from driver import BUILD, sets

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
    done = plain("check", *plugin, *arguments, "--format", "json", status=None)
    lacks_code = done.returncode == 0 and "has no code for that card" in done.stdout
    if name == "asks-for-128-kib" and lacks_code:
        pytest.skip("faults.so is built for no card with less shared memory")
    assert done.returncode == 3, done.stderr
    (finding,) = done.json["findings"]
    return " ".join(finding[key] for key in ("summary", "reason", "id"))


@pytest.mark.parametrize("name", FAULTS)
def test_a_plain_check_finds_it(plain, backend, name):
    assert FAULTS[name] in finding_of(plain, name)


@pytest.mark.parametrize("name", ["clears-without-barrier", "clears-while-others-add"])
def test_a_race_is_found_with_every_seed(plain, backend, name):
    for seed in range(2, 11):
        finding_of(plain, name, "--seed", seed)


GREEDY = """
#include "kerngate.h"

__global__ void copy(const char *in, char *out, size_t bytes) {
    for (size_t i = threadIdx.x; i < bytes; i += blockDim.x)
        out[i] = in[i];
}

static kg_status launch(kg_case *c) {
    const kg_buffer *in = kg_buffer_at(c, "in", 0);
    cudaFuncSetAttribute(copy, cudaFuncAttributeMaxDynamicSharedMemorySize, 96 << 10);
    char *out = (char *)kg_data(c, "out");
    copy<<<1, 256, 96 << 10, kg_stream(c)>>>((char *)in->data, out, in->bytes);
    return KG_OK;
}

KG_VARIANT(.problem = "copy", .backend = "cuda", .name = "greedy", .launch = launch);
"""


def test_a_source_is_held_to_the_limits_of_cards_that_are_not_here(plain, backend):
    plain.environment["KERNGATE_CACHE_DIR"] = str(plain.folder / "cache")
    words = ["--plugin", plain.write("greedy.cu", GREEDY), *sets(bytes=4096, mode="copy")]
    (finding,) = plain("check", *words, "--format", "json", status=3).json["findings"]
    assert finding["cards"] == ["t4"]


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
