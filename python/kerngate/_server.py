"""Imports the plug-ins once, and forks a worker on each request. harness/base/process.h has the
protocol.

A process that has started CUDA or threads cannot fork. If importing does that, the server begins
again, imports the frameworks alone, and leaves the plug-ins to each worker."""

import contextlib
import ctypes
import faulthandler
import gc
import importlib
import os
import signal
import socket
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from . import _files, _triton
from ._native import harness
from ._plugins import TOOLS, Plugins
from ._revision import Revision
from ._worker import Worker

CHANNEL = 3
# What to import in place of the plug-ins, between commas.
ONLY_IMPORT = "KERNGATE_ONLY_IMPORT"
DRIVER = "libcuda.so.1"


def fork(child: Callable[[], object]) -> int:
    if pid := os.fork():
        return pid
    status = 1
    try:
        child()
        sys.stdout.flush()
        status = 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)


def has_started_cuda() -> bool:
    not_initialised = 3
    try:
        driver = ctypes.CDLL(DRIVER, os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != not_initialised)


def can_fork() -> bool:
    """Some libraries end their threads before a fork, so one is tried first."""
    if sys.platform != "linux" or has_started_cuda():
        return False
    os.waitpid(fork(list), 0)
    return len(os.listdir("/proc/self/task")) == 1


def begin_again(environment: dict[str, str], folder: str, modules: list[str]) -> NoReturn:
    os.chdir(folder)
    os.execve(
        sys.executable,
        [sys.executable, *sys.orig_argv[1:]],
        {**environment, ONLY_IMPORT: ",".join(modules)},
    )


def keep(plugins: Plugins, channel: int, report: int) -> None:
    """The worker's parent, which tells the harness who it is and how it ended."""

    def work() -> None:
        os.setpgid(0, 0)
        os.close(report)
        os.dup2(channel, CHANNEL)
        os.close(channel)
        Worker(plugins).serve()

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    worker = fork(work)
    os.close(channel)
    os.close(CHANNEL)
    with contextlib.suppress(OSError):
        os.setpgid(worker, worker)
    with contextlib.suppress(OSError):
        os.write(report, b"%d\n" % worker)
        ending = os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        assert ending
        os.write(report, b"%d %d\n" % (ending.si_code, ending.si_status))
        os.read(report, 1)
    os.waitpid(worker, 0)


def serve(plugins: Plugins) -> None:
    sys.stdout.flush()
    gc.freeze()  # or a collection in a timed launch would walk the whole framework
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=CHANNEL)
    while sockets := socket.recv_fds(requests, 1, 2)[1]:
        fork(lambda: keep(plugins, *sockets))  # noqa: B023 - it is called at once
        for each in sockets:
            os.close(each)


def watch_files(revision: Revision | None) -> None:
    """On every side alike, since any audit hook slows Python a little."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "ctypes.dlopen") and isinstance(arguments[0], str | os.PathLike):
            path = os.fsdecode(arguments[0])
            if event == "open" and arguments[2] & os.O_ACCMODE != os.O_RDONLY:
                return
            if revision:
                revision.check_opened(path)
            _files.note_opened(path)

    sys.addaudithook(audit)


def prepare_environment() -> None:
    # As the harness would set it, which is too late if an import starts CUDA.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "16")
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not has_driver():
        os.environ.setdefault("TRITON_INTERPRET", "1")
    warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # its process group is not the terminal's
    faulthandler.enable(all_threads=False)


def has_driver() -> bool:
    try:
        return bool(ctypes.CDLL(DRIVER))
    except OSError:
        return False


def main(library: str, working_tree: str, checkout: str, *paths: str) -> None:
    environment, folder = dict(os.environ), os.getcwd()
    only = os.environ.pop(ONLY_IMPORT, None)
    os.set_inheritable(CHANNEL, False)
    harness.open(library)
    prepare_environment()
    revision = Revision(working_tree, checkout) if checkout else None
    if revision:
        revision.install()
    watch_files(revision)
    plugins = Plugins(revision)
    for path in paths if only is None else ():
        plugins.import_file(path)
    for name in filter(None, (only or "").split(",")):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    if only != "" and not can_fork():
        os.set_inheritable(CHANNEL, True)
        heavy = [name for name in (*TOOLS, "torch._dynamo") if name in sys.modules]
        begin_again(environment, folder, heavy if only is None else [])
    _triton.warm_caches()
    serve(plugins)
