"""Python plug-ins on the card."""

import importlib.util
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from benches import bench, outcomes, statuses
from driver import sets
from project import Project

ROOT = Path(__file__).parent.parent.parent
PROGRAMS = ROOT / "tests/programs"
KERNELS = (ROOT / "templates/python/kernels.py").read_text()
(EXAMPLE,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())

pytestmark = [
    pytest.mark.parametrize("backend", ["cuda"], indirect=True),
    pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="Triton is not installed"),
]


@pytest.fixture
def card(plain, backend):
    plain.environment["KERNGATE_PYTHON"] = sys.executable
    plain.write("kernels.py", KERNELS)
    return plain


def test_the_example_runs_as_written(card):
    cases = card.run(*bench(card, EXAMPLE)).cases
    assert [(case["device"], case["status"]) for case in cases] == [("cuda:0", "ok")] * 6
    assert all(case["launches"][0]["name"] == "normalise_row" for case in cases)
    assert cases[0]["time_ns"]["estimate"] < cases[0]["untimed_ns"]["host"]


def test_one_kernel_times_alike_from_python_and_from_c(card):
    source = ROOT / "examples/cuda_variant"
    library = ["nvcc", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-o", "librmsnorm.so"]
    subprocess.run([*library, source / "rmsnorm.cu"], cwd=card.folder, check=True)
    plugin = bench(
        card,
        """
        import ctypes, kerngate, torch
        rmsnorm = ctypes.CDLL("./librmsnorm.so")._Z7rmsnormPKfS0_PfiiiP11CUstream_st

        @kerngate.variant("rmsnorm", "python")
        def _(x, weight, out, tokens, hidden):
            pointers = [ctypes.c_void_p(each.data_ptr()) for each in (x, weight, out)]
            stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
            rmsnorm(*pointers, tokens, hidden, 256, stream)
        """,
    )
    plugin += ["--plugin", ROOT / "examples/rmsnorm/problem.c", "--plugin", source / "variant.cu"]
    cases = card.run(*plugin, "rmsnorm/cuda", *sets(tokens="64,8192")).cases
    from_c, from_python = (
        [case["time_ns"]["estimate"] for case in cases if (case["variant"] == "python") == wanted]
        for wanted in (False, True)
    )
    print(from_c, from_python)
    assert len(from_c) == 2
    assert from_python == pytest.approx(from_c, rel=0.02)


def with_rows(grid):
    """Rows past the last are the first ones again, which have left the cache by then. They are in
    the one launch, since a second would itself add about a tenth to the time."""
    text = KERNELS
    for old, new in [
        ("tl.program_id(0)", "(tl.program_id(0) % tokens)"),
        ("block: tl.constexpr", "tokens, block: tl.constexpr"),
        ("[(tokens,)](x, weights, out, hidden,", f"[({grid},)](x, weights, out, hidden, tokens,"),
    ]:
        assert text.count(old) == 1
        text = text.replace(old, new)
    return text


def test_ab_passes_unchanged_code_and_fails_four_per_cent_more_time(card):
    project = Project(card)
    card.write("kernels.py", with_rows("tokens"))
    plugin = bench(card, EXAMPLE)
    project.commit(1)
    start = time.monotonic()
    card("ab", *plugin, "--base", "HEAD")
    print(f"ab took {time.monotonic() - start:.0f} s")
    # 4.3% more rows, as starting and ending take the same time as before.
    card.write("kernels.py", with_rows("tokens + tokens // 23"))
    rows = card("ab", *plugin, "--base", "HEAD", "--format", "json", status=1).json["rows"]
    print([(row["id"], row.get("ratio")) for row in rows])
    large = [row for row in rows if "tokens=8192" in row["id"]]
    assert [row["verdict"] for row in large] == ["slower"] * 2
    assert [row["ratio"] for row in large] == pytest.approx([1.04] * 2, abs=0.012)


def test_check_finds_the_bugs_of_triton_kernels(card):
    done = card(
        "check", "--plugin", PROGRAMS / "triton_bugs.py", "--format", "json", status=3, seconds=900
    )
    found = {each["variant"].rpartition("/")[2]: each for each in done.json["findings"]}
    assert found.keys() == {"no-mask", "narrow-offsets", "persistent"}
    assert "32 bits" in found["narrow-offsets"]["advice"]
    assert 132 in found["persistent"]["sm_counts"]["right"]


def test_check_gives_triton_kernels_views(card):
    words = ["--plugin", PROGRAMS / "triton_views.py", *sets(rows="3,8", columns="512,768")]
    done = card("check", *words, "--sm", 8, "--format", "json", status=3)
    found = {each["variant"].rpartition("/")[2]: each["provoked"] for each in done.json["findings"]}
    assert found.keys() == {"dense", "aligned"}
    assert found["dense"] == ["strided-views"]
    assert found["aligned"] in (["offset-views"], ["strided-views"])


def test_the_default_bound_at_the_sizes_of_real_models(card):
    plugin = ["--plugin", PROGRAMS / "torch_operations.py", "--timer", "none"]
    cases = card.run(*plugin, env={"LARGE": "1"}, status=3).cases
    assert len(cases) == 24
    for case in cases:
        assert case["status"] == ("ok" if case["variant"] == "own" else "wrong"), case


def test_other_callables_and_cuda_at_import(card):
    cases = outcomes(
        card,
        """
        import kerngate, torch, triton
        import kernels
        SMS = torch.cuda.get_device_properties(0).multi_processor_count

        @kerngate.problem(tokens=[300])
        def norm(tokens):
            x = torch.randn(tokens, 1000, device="cuda").bfloat16()
            return x, torch.randn(1000).bfloat16(), kerngate.inplace(torch.zeros(tokens))

        @norm.reference
        def plain(x, w, sums):
            sums += x.sum(-1, dtype=sums.dtype)
            return torch.rms_norm(x, w.shape, w, 1e-6)

        norm.variant("compiled", torch.compile(plain))
        configs = [triton.Config({}, num_warps=count) for count in (1, 4, 8)]
        tuned = triton.autotune(configs, key=[])(kernels.normalise_row)

        @norm.variant("autotuned")
        def _(x, w, sums):
            assert SMS == kerngate.sm_count() == 64
            sums += x.sum(-1, dtype=sums.dtype)
            out = torch.empty_like(x)
            tuned[(len(x),)](x, w, out, len(w), 1024)
            return out
        """,
        arguments=["--sm", 64],
    )
    assert statuses(cases) == {"compiled": "ok", "autotuned": "ok"}, cases
    assert cases["autotuned"]["autotuned"][0]["kernel"] == "normalise_row"


def test_cupy(card):
    pytest.importorskip("cupy")
    cases = outcomes(
        card,
        """
        import cupy, kerngate

        @kerngate.problem(n=[5000])
        def gather(n):
            return cupy.random.randn(n, 6, dtype="float32")[:, ::2], cupy.random.permutation(n)

        gather.reference(lambda x, order: cupy.exp(x[order]))
        gather.variant("right", lambda x, order: cupy.exp(x)[order])
        gather.variant("unwritten", lambda x, order: cupy.empty_like(x))
        """,
    )
    assert statuses(cases) == {"right": "ok", "unwritten": "wrong"}, cases


def test_the_peers_are_right(card):
    cases = card.run("--plugin", ROOT / "bench/peers.py", "--trials", 1).cases
    ran = {case["variant"] for case in cases if case["status"] == "ok"}
    assert ran >= {"auto", "triton", "torch-cudnn", "torch-flash", "torch-dense", "torch-int4"}
