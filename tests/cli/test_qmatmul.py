"""qmatmul's reference and bounds, with NumPy as the variant, and its shaders on lavapipe."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pytest
from driver import TOOLS, recent_lavapipe_environment, sets, suite

ROOT = Path(__file__).parent.parent.parent
TYPES = ["q4_k", "q4_0", "q6_k", "q8_0"]
GROUP_BYTES = {"q4_k": 18, "q4_0": 18, "q6_k": 26.25, "q8_0": 34}
PATTERNS = ["normal", "large", "flat", "skewed"]
LONGEST_K = 14336
SKEWED = {"values": "skewed"}

HOST_DEQUANTISER = """
#include "model/half.h"
#include "qmatmul/blocks.h"

void kg_read(const kg_buffer *buffer, int64_t first, int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++)
        values[i] = f16_to_float(((const uint16_t *)buffer->data)[first + i]);
}

void expand(const void *blocks, int type, int groups, float (*weights)[GROUP_WEIGHTS]) {
    for (int i = 0; i < groups; i++) {
        weight_group group;
        decode_group(blocks, type, i, &group);
        for (int j = 0; j < GROUP_WEIGHTS; j++)
            weights[i][j] = weight_at(&group, j);
    }
}
"""


def by_gguf(blocks, kind):
    command = [TOOLS / "python/bin/python", ROOT / "tests/programs/gguf_blocks.py", kind]
    return np.frombuffer(subprocess.check_output(command, input=blocks), "f4")


def unpack(data, kind):
    """The scale, the offset and the nibbles of each group of 32 weights. The types without an
    offset give their weights, under a scale of 1."""
    if kind in ("q6_k", "q8_0"):
        weights = by_gguf(data.tobytes(), kind).astype(float).reshape(-1, 32)
        return np.ones((len(weights), 1)), np.zeros((len(weights), 1)), weights
    if kind == "q4_0":
        blocks = data.reshape(-1, 18)
        d = blocks[:, :2].copy().view("<f2").astype(float)
        return d, 8 * d, np.hstack([blocks[:, 2:] & 15, blocks[:, 2:] >> 4])
    blocks = data.reshape(-1, 144)
    d, dmin = blocks[:, :4].copy().view("<f2").astype(float).T[..., None]
    first, second, third = np.hsplit(blocks[:, 4:16], 3)
    scales = np.hstack([first & 63, third & 15 | first >> 6 << 4])
    mins = np.hstack([second & 63, third >> 4 | second >> 6 << 4])
    runs = blocks[:, 16:].reshape(-1, 32)
    nibbles = np.hstack([runs & 15, runs >> 4]).reshape(-1, 32)
    return (d * scales).reshape(-1, 1), (dmin * mins).reshape(-1, 1), nibbles


@pytest.fixture(scope="module")
def by_host(tmp_path_factory):
    includes = [f"-I{ROOT / folder}" for folder in ("bench", "harness", "harness/include")]
    library = tmp_path_factory.mktemp("host") / "expand.so"
    command = ["cc", "-std=c11", "-O2", "-shared", "-fPIC", *includes, "-xc", "-", "-o", library]
    subprocess.run(command, input=HOST_DEQUANTISER, text=True, check=True)

    def expand(blocks, kind):
        groups = int(len(blocks) / GROUP_BYTES[kind])
        got = ctypes.create_string_buffer(groups * 32 * 4)
        ctypes.CDLL(str(library)).expand(blocks, TYPES.index(kind), groups, got)
        return np.frombuffer(got.raw, "f4")

    return expand


@pytest.mark.parametrize("kind", ["q4_k", "q4_0"])
def test_the_host_gives_the_values_that_ggml_does(by_host, kind):
    vectors = ROOT.parent / "shared" / "vectors"
    if not vectors.is_dir():
        pytest.skip("ggml's vectors are not in ../shared/vectors")
    got = by_host((vectors / f"{kind}.blocks").read_bytes(), kind)
    assert np.array_equal(got, np.fromfile(vectors / f"{kind}.f32", "f4"))


@pytest.mark.parametrize("kind", TYPES)
def test_the_host_gives_the_values_that_gguf_does(by_host, kind):
    blocks = np.random.default_rng(1).bytes(int(4096 * GROUP_BYTES[kind]))
    expected = by_gguf(blocks, kind)
    finite = np.isfinite(expected)
    assert finite.mean() > 0.9
    assert np.array_equal(by_host(blocks, kind)[finite], expected[finite])


def halved(values):
    return values.astype(np.float16).astype(float)


class Player:
    """Takes a case's inputs from kerngate, and hands it outputs to judge."""

    def __init__(self, kg, kind, m, n, k, values="normal"):
        self.kg = kg
        axes = sets(m=m, n=n, k=k, type=kind, values=values)
        self.arguments = ["qmatmul/scripted/files", "--timer", "none", *axes]
        self.submit(3)
        scale, offset, nibbles = unpack(np.fromfile(kg.folder / "weights", np.uint8), kind)
        self.scale, self.offset = scale.reshape(m, -1, 1), offset.reshape(m, -1, 1)
        self.nibbles = nibbles.reshape(m, -1, 32)
        self.weights = self.scale * self.nibbles - self.offset
        self.x = np.fromfile(kg.folder / "activations", "f4").astype(float).reshape(n, -1, 32)

    def submit(self, status):
        env = {"PROBE_FILES": str(self.kg.folder)}
        return self.kg.probe(*self.arguments, env=env, status=status).case

    def judge(self, output, status):
        output.astype(np.float32).tofile(self.kg.folder / "out")
        return self.submit(status)

    def terms(self):
        """Each group's share of each output."""
        return np.einsum("mgi,ngi->nmg", self.weights, self.x)

    def exact(self):
        return self.terms().sum(-1)

    def quantised(self, levels):
        """The least exact of ggml's ways: steps in f16, and sums of the unrounded activations."""
        step = np.abs(self.x).max(-1, keepdims=True) / levels
        rounded = np.rint(self.x / np.maximum(step, 1e-30)) * halved(step)
        scaled = np.einsum("mgi,ngi->nm", halved(self.scale) * self.nibbles, rounded)
        return scaled - halved(self.x.sum(-1)) @ halved(self.offset)[..., 0].T


@pytest.mark.parametrize("kind", TYPES)
def test_the_reference_agrees_with_numpy(kg, kind):
    game = Player(kg, kind, m=12, n=3, k=768, values="skewed")
    case = game.judge(game.exact(), 0)
    assert case["verification"]["max_share_of_bound"] < 1e-4
    assert case["work"] == {
        "flops": 2 * 12 * 3 * 768,
        "bytes": 12 * 24 * GROUP_BYTES[kind] + 4 * 3 * (768 + 12),
        "output_bytes": 4 * 3 * 12,
    }


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("values", PATTERNS)
def test_the_bounds_allow_8_bit_activations_and_no_fewer(kg, kind, values):
    game = Player(kg, kind, m=48, n=48, k=512, values=values)
    assert 0.05 < game.judge(game.quantised(127), 0)["verification"]["rms_share_of_bound"] < 0.17
    assert game.judge(game.quantised(31), 3)["status"] == "wrong"


@pytest.mark.parametrize("kind", TYPES)
def test_a_zeroed_element_and_a_dropped_block_fail_at_the_longest_k(kg, kind):
    game = Player(kg, kind, m=64, n=2, k=LONGEST_K)
    right = game.quantised(127)
    game.judge(right, 0)

    zeroed = right.copy()
    column, row = np.unravel_index(np.abs(right).argmin(), right.shape)  # the hardest to notice
    zeroed[column, row] = 0
    failure = game.judge(zeroed, 3)["failure"]
    assert (failure["index"], failure["bad"]) == ({"column": column, "row": row}, 1)

    assert (
        game.judge(right - game.terms()[..., -1], 3)["status"] == "wrong"
    )  # 32 weights of each row


@pytest.mark.parametrize("kind", TYPES)
def test_flat_values_show_a_block_dropped_from_one_element(kg, kind):
    game = Player(kg, kind, m=4, n=1, k=LONGEST_K, values="flat")
    output = game.exact()
    output[0, 2] -= game.terms()[0, 2].min()
    failure = game.judge(output, 3)["failure"]
    assert (failure["index"], failure["bad"]) == ({"column": 0, "row": 2}, 1)


@pytest.mark.parametrize("kind", TYPES)
def test_large_inputs_fit_f16_and_their_outputs_do_not(kg, kind):
    f16 = np.finfo(np.float16)
    large = Player(kg, kind, m=8, n=2, k=1024, values="large")
    assert max(np.abs(large.weights).max(), np.abs(large.x).max()) < f16.max
    assert np.median(np.abs(large.exact())) > f16.max


def test_skewed_inputs_hold_what_breaks_kernels(kg):
    f16 = np.finfo(np.float16)
    skewed = Player(kg, "q4_0", m=8, n=2, k=1024, values="skewed")
    assert (skewed.scale == 0).any()
    assert (skewed.scale < 0).any()
    assert ((skewed.scale > 0) & (skewed.scale < f16.smallest_normal)).any()
    assert (skewed.x == 0).all(-1).any()
    assert np.abs(skewed.x).max() > 16


@pytest.mark.parametrize(("kind", "k", "block"), [("q4_k", 288, 256), ("q4_0", 33, 32)])
def test_a_row_must_be_whole_blocks(kg, kind, k, block):
    case = kg.probe("qmatmul/scripted", *sets(type=kind, k=k), status=4).case
    assert f"k must be a multiple of {block}" in case["reason"]


def test_a_variant_from_before_a_type_is_skipped_at_it(lavapipe):
    lavapipe("new", "mine", "--problem", "qmatmul", "--backend", "vulkan")
    (source,) = lavapipe.folder.glob("mine/*.c")
    axes = sets(m=3, n=1, k=256, type="all")
    cases = lavapipe.run("qmatmul/*/mine", "--plugin", source, *axes, "--timer", "none").cases
    statuses = {case["params"]["type"]: case["status"] for case in cases}
    assert statuses == {"q4_k": "ok", "q4_0": "ok", "q6_k": "skipped", "q8_0": "skipped"}
    assert "also_takes" in cases[-1]["reason"]


def verify(tool, *sweeps, **options):
    """With 7 SMs, so that the tiled variants split a long k, and with the stand-in."""
    path = tool.write("points.json", suite(*sweeps))
    method = ["--sm", 7, "--timer", "none", "--reference", "device"]
    return tool.run("--suite", path, *method, **options).cases


def unbuilt(case):
    return case["status"] == "skipped" and "not built" in case["reason"]


# Few kinds of point, since each type and each n of a mat-vec is a pipeline for lavapipe to compile.
def test_the_shaders_are_right_at_awkward_shapes(lavapipe):
    few = [
        {"m": 113, "n": 1, "k": [256, 4352]},
        {"m": 29, "n": 3, "k": [32, 4192], "type": ["q4_0", "q8_0"]},
        {"m": 29, "n": 2, "k": [256, 4352], "type": "q6_k"},
    ]
    many = [
        {"m": 129, "n": 9, "k": [256, 1280], "type": ["q4_k", "q6_k"]},
        {"m": 5, "n": 131, "k": 1120, "type": ["q4_0", "q8_0"]},
    ]
    cases = verify(
        lavapipe,
        {"match": "qmatmul", "except": ["*/coopmat*", "*/tiled"], "set": SKEWED, "points": few},
        {"match": "qmatmul/*/tiled", "set": SKEWED, "points": many},
    )
    ran = [case for case in cases if not unbuilt(case)]
    assert {case["variant"] for case in ran} >= {"plain", "matvec", "tiled", "auto"}
    assert {case["status"] for case in ran} == {"ok"}
    assert {case["verification"]["reference"] for case in ran} == {"device"}


def test_cooperative_matrices_are_right_on_a_recent_lavapipe(lavapipe):
    env = recent_lavapipe_environment()
    if not env:
        pytest.skip("needs conda-forge's mesa-lavapipe, which `make test` installs if it has conda")
    points = [
        {"m": 65, "n": 17, "k": 1280, "type": ["q4_k", "q6_k"]},
        {"m": 3, "n": 9, "k": [32, 1120], "type": ["q4_0", "q8_0"]},
    ]
    sweep = {"match": "qmatmul/*/coopmat", "set": SKEWED, "points": points}
    # One kind of step of each: within a block, and past the end of a row.
    steps = [{"m": 68, "n": 11, "k": 1280}, {"m": 67, "n": 11, "k": 1120, "type": "q8_0"}]
    registers = {"match": "qmatmul/*/coopmat-registers", "set": SKEWED, "points": steps}
    cases = verify(lavapipe, sweep, registers, env=env, status=None)
    if unbuilt(cases[0]):
        pytest.skip(cases[0]["reason"])
    assert {case["status"] for case in cases} == {"ok"}
