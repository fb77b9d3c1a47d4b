"""What `check` does to Vulkan shaders: the rewriting, its reports, and the faults that need it."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from driver import BUILD, TOOLS, recent_lavapipe_environment, sets
from sliced import assert_views_are_tried

SHADERS = Path(__file__).parent.parent / "plugins" / "provoked"
ALL = "delays,shared-poison,unmapped-end"

# For each fault: the provocations that its finding names, and words from the finding.
RACES = {
    "no-barrier-after-scan": (["delays"], "race"),
    "no-buffer-barrier": (["delays"], "another subgroup wrote, with no memoryBarrierBuffer()"),
    "update-not-atomic": (["delays"], "of a shared variable from two subgroups"),
    "no-dispatch-barrier": (["delays"], "with no kg_barrier between them"),
}
FAULTS = RACES | {
    "unwritten-shares": (["shared-poison"], "shared memory that it has not written"),
    "prefetches-past-end": (["unmapped-end"], "shader align_shared reads out of bounds"),
    "group-of-256": ([], "Vulkan's minimum"),
    "keeps-counts": (["new-inputs"], "from earlier inputs"),
    "static-block": ([], "from one case for the next"),
    "fast-path-drops-expert": ([], "right with tokens=4095"),
}


@pytest.fixture
def faults(plain_lavapipe):
    # With one thread, all groups have the same shared memory, so that clearing it is certain.
    plain_lavapipe.environment["LP_NUM_THREADS"] = "1"
    return plain_lavapipe, ["--plugin", plain_lavapipe.build / "plugins" / "faults.so"]


@pytest.mark.parametrize(("seed", "expected"), [(1, FAULTS), (2, RACES)], ids=["all", "races"])
def test_a_plain_check_finds_each_fault_and_names_its_condition(faults, seed, expected):
    tool, plugin = faults
    patterns = [f"*/vulkan/{name}" for name in expected]
    done = tool("check", *plugin, *patterns, "--seed", seed, "--format", "json", status=3)
    found = {finding["variant"].split("/")[2]: finding for finding in done.json["findings"]}
    assert found.keys() == expected.keys()
    for name, (provoked, words) in expected.items():
        finding = found[name]
        assert finding.get("provoked", []) == provoked, name
        assert words in " ".join(finding[key] or "" for key in ("summary", "reason", "advice"))


def test_views_reach_a_shader(lavapipe):
    assert_views_are_tried(lavapipe)


def provoke(tool, variants, provocations, mistake=0):
    """Each variant's first case, which is the provoked one. The buffers have 100 floats."""
    done = tool(
        "check",
        *tool.plugin("probe"),
        *tool.plugin("provoked"),
        *(f"probe/vulkan/{name}" for name in variants),
        *sets(rows=4, columns=25, ranks=1, micros=0, mistake=mistake),
        *["--sm", 2, "--subgroup", 8, "--provoke", provocations, "--format", "json"],
        status=3 if mistake else 0,
    )
    return [next(case for case in done.cases if case["variant"] == name) for name in variants]


def test_what_is_right_gets_no_finding(lavapipe):
    *cases, waiting = provoke(
        lavapipe, ["layouts", "parts", "last-group", "same-value", "waiting"], ALL
    )
    assert [(case["status"], case.get("unprovoked")) for case in cases] == [("ok", None)] * 4
    assert waiting["status"] == "ok"
    assert waiting["unprovoked"].keys() == {"delays"}
    assert "shader waiting may wait for other groups" in waiting["unprovoked"]["delays"]


@pytest.mark.parametrize(
    ("variant", "mistake", "provocation", "reason"),
    [
        ("layouts", 1, "shared-poison", "got -?nan.*; 100 of 100"),
        ("layouts", 2, "unmapped-end", r"at offset 1\d\d\d of a shared variable of 1408 bytes"),
        ("layouts", 3, "unmapped-end", "4 bytes at offset 3220 of binding 2, which has 3192"),
        ("parts", 1, "unmapped-end", "part reads .* 4 bytes at offset 400 of binding 0"),
        ("parts", -1, "unmapped-start", "4 bytes at offset -4 of binding 0, which has 400"),
        ("parts", 2, "delays", "binding 1, which a later dispatch of shader part reads"),
        ("last-group", 1, "delays", "binding 2, which another (sub)?group wrote"),
    ],
)
def test_a_mistake_is_reported_with_its_place(lavapipe, variant, mistake, provocation, reason):
    (case,) = provoke(lavapipe, [variant], provocation, mistake)
    assert re.search(reason, case["reason"])


@pytest.fixture
def recent(plain_lavapipe):
    environment = recent_lavapipe_environment()
    if not environment or not (TOOLS / "vulkan/bin/glslc").exists():
        pytest.skip("needs conda-forge's lavapipe and glslc")
    plain_lavapipe.environment |= environment
    return plain_lavapipe


def test_a_group_may_not_arrive_before_all_its_subgroups_have_written(recent):
    (case,) = provoke(recent, ["last-group"], "delays", 2)
    assert "binding 2, which another group wrote" in case["reason"]


def test_a_matrix_may_end_with_its_buffer_and_no_later(recent):
    (right,) = provoke(recent, ["matrices"], ALL)
    (wrong,) = provoke(recent, ["matrices"], "unmapped-end", 1)
    assert (right["status"], right.get("unprovoked")) == ("ok", None)
    assert "240 bytes at offset 164 of binding 0, which has 400" in wrong["reason"]


@pytest.fixture
def rewrite(tmp_path):
    """Gives what was left undone, once spirv-val has passed the result."""
    validator = shutil.which("spirv-val", path=TOOLS / "vulkan/bin")
    if not validator:
        pytest.skip("needs conda-forge's spirv-val")

    def rewrite(code):
        paths = [tmp_path / "in.spv", tmp_path / "out.spv"]
        paths[0].write_bytes(code)
        gaps = subprocess.check_output([BUILD / "sanitized/tests/rewriter", *paths], text=True)
        subprocess.run([validator, "--target-env", "vulkan1.3", paths[1]], check=True)
        return gaps.strip()

    return rewrite


def compiled(source, *flags):
    glslc = [os.environ.get("GLSLC", "glslc"), "-fshader-stage=comp", f"-I{SHADERS}"]
    return subprocess.check_output([*glslc, *flags, "-o", "-", "-"], input=source.encode())


@pytest.mark.parametrize("flags", ["vulkan1.0 -O0", "vulkan1.1 -O", "vulkan1.2 -g", "vulkan1.3 -O"])
def test_rewritten_shaders_are_valid_in_every_version(rewrite, flags):
    for path in sorted(SHADERS.glob("*.comp")):
        if path.stem != "matrices" or "1.0" not in flags:
            assert rewrite(compiled(path.read_text(), *f"--target-env={flags}".split())) == ""


def test_an_address_is_left_alone_and_that_is_said(rewrite):
    source = """#version 450
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; float value; };
        layout(push_constant) uniform Start { Node first; };
        void main() { first.next.value = 1; }"""
    assert "cannot be followed" in rewrite(compiled(source, "--target-env=vulkan1.2"))


def module_at(library, start):
    """A module ends with a function's end that no function follows."""
    function, function_end = 54, 56
    end, last = start + 20, None
    while True:
        opcode, length = struct.unpack_from("<HH", library, end)
        if last == function_end and opcode != function:
            return library[start:end]
        end, last = end + 4 * length, opcode


def test_a_sample_of_llama_cpps_shaders_stays_valid(rewrite):
    path = TOOLS / "llama/lib/libggml-vulkan.so"
    if not path.exists():
        pytest.skip("needs conda-forge's llama.cpp")
    library = path.read_bytes()
    starts = [found.start() for found in re.finditer(b"\x03\x02\x23\x07\x00.\x01\x00", library)]
    gaps = [rewrite(module_at(library, start)) for start in starts[:: len(starts) // 40]]
    assert gaps.count("") >= 30
