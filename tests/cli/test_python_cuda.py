"""Python variants on the CUDA back end, with stand-ins for the driver, CUPTI and CuPy."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from benches import bench
from driver import TOOLS

PROBLEM = """
import ctypes, os, time, cupy, kerngate, numpy as np
from pathlib import Path

def ask_driver():
    return ctypes.CDLL(os.environ["FAKE_CUPTI"]).fake_ask_driver(16)

def note(*words):
    print(*words, file=open("notes", "a"), flush=True)

@kerngate.problem(n=[100])
def double(n):
    return cupy.asarray(np.random.randn(n).astype(np.float32))

double.reference(lambda x: cupy.asarray(2 * x.host))

def twice(x, blocks=int(os.environ.get("BLOCKS", 50))):
    sm_count = cupy.launch(blocks)
    out = cupy.empty_like(x)
    out[...] = 2 * x.host
    return out, sm_count
"""
PLAIN = "double.variant('twice', lambda x: twice(x)[0])"


@pytest.fixture
def card(plain, fake_drivers):
    plain.environment |= {
        "KERNGATE_PYTHON": sys.executable,
        "PYTHONPATH": str(Path(__file__).parent.parent / "drivers/python"),
        "FAKE_CUPTI": str(fake_drivers / "libcupti.so"),
        "KERNGATE_CACHE_DIR": str(plain.folder / "cache"),
        "VK_DRIVER_FILES": "/nonexistent",
        "VK_ICD_FILENAMES": "/nonexistent",
    }
    return plain


def notes(tool):
    return set((tool.folder / "notes").read_text().splitlines())


def test_the_host_s_cost_stands_beside_the_time_and_not_in_it(card):
    plugin = bench(
        card, PROBLEM, "double.variant('slow', lambda x: time.sleep(0.002) or twice(x)[0])"
    )
    case = card.run(*plugin, "--ceilings", "none", "--trials", 2).case
    assert (case["device"], case["time_ns"]["estimate"]) == ("cuda:0", 50000)
    assert case["untimed_ns"]["host"] >= 2e6
    assert [launch["grid"] for launch in case["launches"]] == [[50, 1, 1]]


def test_ab_gates_it(card):
    options = [*bench(card, PROBLEM, PLAIN), "--ceilings", "none"]
    card("ab", *options, "--new", "BLOCKS=50")
    assert "1.040x" in card("ab", *options, "--new", "BLOCKS=52", status=1).stdout


@pytest.mark.parametrize("when", ["in a launch", "at import"])
def test_sm_counts_reach_the_driver_s_answers_and_the_stream(card, when):
    starts = "cupy.driver.cuInit(0); count = ask_driver()" if when == "at import" else "count = 0"
    variant = """
        @double.variant("asks")
        def _(x):
            out, in_stream = twice(x)
            note(count or ask_driver(), kerngate.sm_count(), in_stream)
            return out
    """
    options = ["--sm", "16,132,170", "--trials", 1, "--ceilings", "none"]
    assert len(card.run(*bench(card, PROBLEM, starts, variant), *options).cases) == 3
    assert notes(card) == {"16 16 16", "132 132 132", "170 170 132"}


@pytest.mark.parametrize("env", [{}, {"FAKE_CUDA_EXCLUSIVE": "taken"}], ids=["shared", "exclusive"])
def test_check_gives_each_count_a_worker_of_its_own(card, env):
    variant = """
        @double.variant("asks")
        def _(x):
            note(os.getpid(), ask_driver(), kerngate.sm_count())
            time.sleep(0.05)  # the next worker asks for the card meanwhile
            return twice(x)[0]
    """
    options = ["--sm", "8,16,24,32", "--set", "n=100", "--provoke", "none", "--format", "json"]
    done = card("check", *bench(card, PROBLEM, variant), "--device", "cuda", *options, env=env)
    assert {case["status"] for case in done.cases} == {"ok"}
    workers, told, counts = zip(*(line.split() for line in notes(card)), strict=True)
    assert (len(set(workers)), told, set(counts)) == (4, counts, {"8", "16", "24", "32"})


def test_a_count_that_cannot_reach_the_framework_is_not_claimed(card):
    options = [*bench(card, PROBLEM, PLAIN), "--sm", 16, "--ceilings", "none"]
    case = card.run(*options, env={"FAKE_CUPTI_TAKEN": "1"}, status=None).case
    assert case["status"] == "skipped"
    assert "cannot be told another SM count" in case["reason"]


def test_numpy_stays_on_the_host_beside_a_card(card):
    text = PROBLEM.replace("cupy.asarray(", "(").replace("x.host", "x")
    plugin = bench(card, text, "double.variant('twice', lambda x: 2 * x)")
    case = card.run(*plugin, "--ceilings", "none", status=None).case
    assert case["reason"] == "this NumPy needs --device cpu"
    assert card.run(*plugin, "--device", "cpu", "--trials", 1).case["status"] == "ok"


def test_check_grows_the_widest_axis_to_fill_the_card_and_past_32_bits(card):
    plugin = bench(
        card,
        PROBLEM,
        """
        @kerngate.problem(hidden=[96, 128], tokens=[1, 64])
        def negate(hidden, tokens):
            if hidden * tokens > 1 << 20:
                note(hidden, tokens * hidden > 1 << 31, tokens * hidden < 1.1 * 2**31)
                kerngate.skip("too large for a test")
            return cupy.asarray(np.ones((tokens, hidden), np.int8))

        negate.variant("plain", negate.reference(lambda x: cupy.asarray(-x.host)))
        """,
    )
    card("check", *plugin, "negate", "--provoke", "none", env={"FAKE_CUDA_GIB": "80"})
    assert notes(card) == {"128 False True", "128 True True"}


def test_a_baseline_gates_it(card):
    options = [*bench(card, PROBLEM, PLAIN), "--ceilings", "none"]
    card.write("main.json", card.run(*options).json)
    card("baseline", "save", "main.json")
    card("run", *options, "--baseline")
    card("run", *options, "--baseline", env={"BLOCKS": "60"}, status=1)


def test_a_graph_is_not_replayed_on_arrays_that_prepare_has_replaced(card):
    variant = """
        bodies = []

        @double.variant("prepared", prepare=lambda x: cupy.asarray(2 * x.host))
        def _(doubled):
            out = cupy.empty_like(doubled)
            bodies.append(ctypes.CFUNCTYPE(None)(lambda: np.copyto(out.host, doubled.host)))
            cupy.driver.fake_run_kernel(b"copy", 0, bodies[-1], b"", ctypes.c_size_t(0))
            return out
        """
    options = ["--device", "cuda", "--set", "n=100", "--sm", 132, "--provoke", "graph"]
    done = card("check", *bench(card, PROBLEM, variant), *options)
    assert "`prepare` makes new arrays" in " ".join(done.stdout.split())


ASIDE = """
bodies = []

def copy_aside(to, values):
    "In a stream that is not the case's."
    bodies.append(ctypes.CFUNCTYPE(None)(lambda: np.copyto(to, values)))
    cupy.driver.fake_step_aside()
    cupy.driver.fake_run_kernel(b"copy", 0, bodies[-1], b"", ctypes.c_size_t(0))
"""


def test_the_default_stream_is_waited_for_in_a_partition_too(card):
    variant = """
        @double.variant("default-stream")
        def _(x):
            out = cupy.empty_like(x)
            copy_aside(out.host, 2 * x.host)
            return out
        """
    plugin = bench(card, PROBLEM, ASIDE, variant)
    cases = card.run(*plugin, "--sm", "16,132", "--timer", "none").cases
    assert [case["status"] for case in cases] == ["ok", "ok"]


def test_memory_stays_mapped_for_what_was_launched_before_a_skip(card):
    variant = """
        double.variant("gives-up", lambda x: copy_aside(np.empty(100), x.host) or kerngate.skip())
        """
    options = ["--device", "cuda", "--once", "--provoke", "unmapped-end", "--format", "json"]
    cases = card("check", *bench(card, PROBLEM, ASIDE, variant, PLAIN), *options).cases
    assert [case["status"] for case in cases] == ["skipped", "ok"]


def check_limits(card, plugin, *arguments, status=3):
    options = ["--device", "cuda", "--set", "n=100", "--provoke", "none", "--format", "json"]
    return card("check", *plugin, *options, *arguments, status=status).json


def test_check_holds_an_extension_s_launches_to_the_cards_that_it_has_code_for(card):
    source = card.write("greedy.cu", 'extern "C" __global__ void greedy() {}')
    build = ["nvcc", "-arch=sm_80", "-shared", "-Xcompiler=-fPIC", source, "-o", "greedy.so"]
    subprocess.run(build, cwd=card.folder, check=True)
    variants = """
        ctypes.CDLL(os.path.abspath("greedy.so"))

        def launch(x, name, shared_bytes):
            cupy.driver.fake_run_kernel(name, shared_bytes, None, b"", ctypes.c_size_t(0))
            return twice(x)[0]

        most = lambda: ctypes.CDLL(os.environ["FAKE_CUPTI"]).fake_ask_driver(97)
        double.variant("fixed", lambda x: launch(x, b"greedy", 128 << 10))
        double.variant("asks-first", lambda x: launch(x, b"greedy", most()))
        double.variant("library", lambda x: launch(x, b"a_kernel_of_a_library", 128 << 10))
        """
    report = check_limits(card, bench(card, PROBLEM, variants))
    (found,) = report["findings"]
    assert found["variant"] == "double/cuda/fixed"
    assert "needs 131072 bytes of shared memory, and the limit is 101376" in found["reason"]
    left = [each for each in report["coverage"] if "limits" in each["what"] and "why_not" in each]
    assert [each["subject"] for each in left] == ["double/cuda/library"]
    card(*shlex.split(found["reproduce"])[1:], status=3)


@pytest.fixture
def triton_card(card):
    """With Triton's real compiler."""
    if not (TOOLS / "torch/bin/python").exists():
        pytest.skip("Triton comes from conda-forge, which set-up could not use")
    card.environment |= {
        "KERNGATE_PYTHON": str(TOOLS / "torch/bin/python"),
        "TRITON_CACHE_DIR": str(card.folder / ".triton"),
    }
    return card


STAGED = """
import triton, triton.language as tl, triton_driver

@triton.jit
def product(a, b, out, k, STAGES: tl.constexpr):
    tile = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for step in tl.range(k, num_stages=STAGES):
        total += tl.dot(tl.load(a + step * 4096 + tile), tl.load(b + step * 4096 + tile))
    tl.store(out + tile, total)

def add(name, kernel, **options):
    arrays = [triton.MockTensor(each) for each in (tl.float16, tl.float16, tl.float32)]
    double.variant(name, lambda x: (kernel[(1,)](*arrays, 64, **options), twice(x)[0])[1])

add("seven", product, STAGES=7)
"""


def test_check_holds_triton_s_kernels_to_what_they_need_on_each_card(triton_card):
    """A stage takes 16 KiB, and before Hopper Triton keeps one fewer."""
    variants = """
        add("eight", product, STAGES=8)
        configs = [triton.Config({"STAGES": count}) for count in (8, 8, 8, 8, 7)]
        add("tuned", triton.autotune(configs, key=[])(product))
        """
    plugin = bench(triton_card, PROBLEM, STAGED, variants)
    (found,) = check_limits(triton_card, plugin, "--sm", "rtx4090")["findings"]
    assert found["variant"] == "double/cuda/eight"
    assert "needs 114688 bytes of shared memory, and the limit is 101376" in found["reason"]
    # By these a plain check chooses the cases to run as another card.
    plain = check_limits(triton_card, plugin, "double/cuda/seven", "--sm", 132, status=0)
    assert plain["cases"][0]["launches"][0]["shared_bytes"] > 101376


def test_dump_saves_triton_s_code(triton_card):
    triton_card("run", *bench(triton_card, PROBLEM, STAGED), "--device", "cuda", "--dump", "out")
    launch = triton_card.read("out/launches.json")["launches"][0]
    assert launch["files"] == ["1-product.ptx", "1-product.cubin"]
    assert ".entry product(" in (triton_card.folder / "out/1-product.ptx").read_text()
