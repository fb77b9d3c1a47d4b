"""The parts of scripts/peers.py that need neither a card nor PyTorch."""

import json
import subprocess
import sys

import pytest
from driver import sets


@pytest.fixture
def peers(kg, repository):
    def call(*arguments):
        command = [sys.executable, repository / "scripts/peers.py", *arguments]
        return subprocess.run(command, cwd=kg.folder, capture_output=True, text=True)

    return call


def scaled(case, variant, factor):
    return {
        **case,
        "variant": variant,
        "time_ns": {key: factor * value for key, value in case["time_ns"].items()},
        "trials_ns": [[factor * sample for sample in trial] for trial in case["trials_ns"]],
    }


@pytest.mark.parametrize(("chosen", "ratio"), [([], 0.5), (["--peer", "slow"], 0.25)])
def test_a_picked_peer_compares_with_our_variant(kg, peers, chosen, ratio):
    ours = kg.probe("probe/scripted/right").json
    (case,) = ours["cases"]
    kg.write("ours.json", ours)
    kg.write("peers.json", {**ours, "cases": [scaled(case, "slow", 4), scaled(case, "fast", 2)]})
    assert peers("pick", "peers.json", "--as", "right", "-o", "best.json", *chosen).returncode == 0
    (row,) = kg("compare", "best.json", "ours.json", "--format", "json").json["rows"]
    assert row["ratio"] == pytest.approx(ratio, rel=0.01)


def test_results_with_nothing_for_a_peer_are_refused(kg, peers):
    kg.write("ours.json", kg.probe("probe/scripted/right").json)
    kg.write("other.json", {"format": "other"})
    for name, words in [
        ("ours.json", "from one CUDA device"),
        ("other.json", "not a kerngate result file"),
        ("gone.json", "No such file"),
    ]:
        done = peers("time", name, "-o", "peers.json")
        assert done.returncode == 2
        assert words in done.stderr


def test_the_dumping_plug_in_writes_the_inputs_and_the_reference(plain, repository):
    source = repository / "scripts/peer_tools/dump_reference.c"
    include = f"-I{repository}/harness/include"
    command = ["cc", "-shared", "-fPIC", include, source, "-o", "dump.so", "-lm"]
    subprocess.run(command, cwd=plain.folder, check=True)
    selection = ["attention_dump", "--device", "scripted:0", *sets(q_len=1, kv_len=1)]
    environment = {"KERNGATE_SCRIPTED_DEVICES": json.dumps([{}])}
    plain.run("--plugin", "dump.so", *selection, env=environment)
    # With one key, the output is that key's value.
    assert (plain.folder / "out.expected").read_bytes() == (plain.folder / "v").read_bytes()


STAND_INS = {
    "torch/__init__.py": """
import contextlib, types
def stream(given):
    assert given
    return contextlib.nullcontext()
cuda = types.SimpleNamespace(set_device=int, ExternalStream=int, stream=stream)
""",
    "triton/testing.py": """
def do_bench(launch, return_mode):
    for _ in range(50):
        launch()
    with open("calls", "a+") as calls:
        calls.write("x")
        return 0.01 + 0.001 * calls.tell()
""",
}


def test_do_bench_launches_our_cases_in_fresh_processes(plain, fake_drivers, repository):
    plugins = [*plain.plugin("probe"), *plain.plugin("fake-card")]
    options = ["--trials", 3, "--ceilings", "none", "-o", "ours.json"]
    plain("run", "probe/cuda", *plugins, *sets(ranks="1,2"), *options)
    for name, text in STAND_INS.items():
        plain.write(name, text)
    command = [sys.executable, repository / "scripts/peers.py", "do-bench", "ours.json", *plugins]
    done = subprocess.run(
        [*command, "--kerngate", plain.build / "kerngate"],
        cwd=plain.folder,
        env={**plain.environment, "PYTHONPATH": str(plain.folder), "FAKE_CUDA_LOG": "log"},
        capture_output=True,
        text=True,
    )
    assert "cuda:0: trial 3 of 3" in done.stderr
    _, row = done.stdout.splitlines()
    assert " ".join(row.split()).startswith("7.00 to 7.00 0.0% 11.00 to 13.00 18.2% probe/cuda/")
    assert (plain.folder / "log").read_text().count("rank=0") == 3 * 51
