import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("driver", "sliced")

from driver import BUILD, TOOLS, Kerngate, lavapipe_environment  # noqa: E402

# A scripted device, and no real one.
NO_DRIVERS = {
    "CUDA_VISIBLE_DEVICES": "",
    "VK_DRIVER_FILES": "/nonexistent",
    "VK_ICD_FILENAMES": "/nonexistent",
}


def pytest_configure():
    """A shell has its background jobs ignore SIGINT, and kerngate would inherit that from us."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def sanitized(folder, environment):
    """The build under ASan and UBSan. A report from the parent or any worker fails the test."""
    reports = folder / "sanitizer"
    reports.mkdir()
    log = f"log_path={reports}/report"
    tool = Kerngate(
        BUILD / "sanitized",
        folder,
        {
            "ASAN_OPTIONS": f"{log}:handle_segv=0:allocator_may_return_null=1",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
            "KERNGATE_LOCK_DIR": str(folder),
            **environment,
        },
    )
    yield tool
    assert [path.read_text() for path in reports.iterdir()] == []


@pytest.fixture
def kg(tmp_path):
    yield from sanitized(tmp_path, {**NO_DRIVERS, "KERNGATE_SCRIPTED_DEVICES": "[{}]"})


@pytest.fixture
def lavapipe(tmp_path):
    # Mesa keeps allocations for the life of the process, so leaks are checked only without it.
    yield from sanitized(tmp_path, {**lavapipe_environment(), "LSAN_OPTIONS": "detect_leaks=0"})


@pytest.fixture
def plain(tmp_path):
    """The ordinary build, with whatever devices the machine has."""
    return Kerngate(BUILD, tmp_path, {})


@pytest.fixture
def plain_lavapipe(tmp_path):
    """For sweeps of real shaders that would take too long under the sanitizers."""
    return Kerngate(BUILD, tmp_path, {**lavapipe_environment(), "KERNGATE_LOCK_DIR": str(tmp_path)})


@pytest.fixture
def fake_drivers(plain):
    """Has `plain` load the stand-ins for NVIDIA's driver and CUPTI. Gives their folder."""
    drivers = BUILD / "tests" / "drivers"
    if not drivers.exists():
        pytest.skip("the CUDA back end is not built without nvcc")
    for major in range(12, 20):
        (plain.folder / f"libcupti.so.{major}").symlink_to(drivers / "libcupti.so")
    plain.environment |= {
        "LD_LIBRARY_PATH": f"{plain.folder}:{drivers}",
        "KERNGATE_LOCK_DIR": str(plain.folder),
    }
    return drivers


@pytest.fixture
def python(kg):
    """`kg` with only `cpu:0`, and with this interpreter and its NumPy for Python plug-ins."""
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    settings = f'LD_PRELOAD={runtime} ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"'
    starter = kg.write("sanitized-python", f'#!/bin/sh\n{settings} exec {sys.executable} "$@"\n')
    starter.chmod(0o755)
    kg.environment |= {"KERNGATE_PYTHON": str(starter), "KERNGATE_SCRIPTED_DEVICES": "[]"}
    return kg


@pytest.fixture
def pytorch(tmp_path):
    """The ordinary build, with PyTorch for the CPU and Triton's interpreter."""
    interpreter = TOOLS / "torch/bin/python"
    if not interpreter.exists():
        pytest.skip("PyTorch comes from conda-forge, which set-up could not use")
    settings = {"KERNGATE_PYTHON": str(interpreter), "KERNGATE_LOCK_DIR": str(tmp_path)}
    return Kerngate(BUILD, tmp_path, {**NO_DRIVERS, **settings, "OMP_NUM_THREADS": "1"})


@pytest.fixture
def repository():
    return Path(__file__).parent.parent


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or config.option.collectonly:
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
    )
    if skipped:
        reporter.write_line(f"{skipped} skipped")
    reporter.write_line(f"{passed} passed, {failed + errors} failed")
