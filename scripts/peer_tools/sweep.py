"""Runs the peers at the points, and with the settings, of one of kerngate's own runs."""

import fcntl
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from .results import BadInput, Json, renamed, time_interval

Outcome = TypeVar("Outcome")

PEERS = {"attention": ("torch-cudnn", "torch-flash"), "moe_align": ("triton",)}
INHERITED = ("id", "problem", "backend", "device", "params", "sm", "method", "work")


def plan(ours: Json) -> list[Json]:
    cases: dict[str, Json] = {}
    for case in ours["cases"]:
        if case["backend"] != "cuda" or case["status"] != "ok" or case.get("sm"):
            continue
        if case["method"]["timer"] != "cupti":
            raise BadInput("peers are timed with CUPTI; run kerngate with --timer cupti")
        point = {key: case.get(key) for key in INHERITED}
        point["method"] = {"timer": "cupti", "cache": case["method"]["cache"]}
        for peer in PEERS.get(case["problem"], ()):
            planned = renamed(point, peer)
            cases[planned["id"] + case["device"]] = planned
    if len({case["device"] for case in cases.values()}) != 1:
        raise BadInput(f"the file must have {' or '.join(PEERS)} cases from one CUDA device")
    return list(cases.values())


@contextmanager
def card_lock(uuid: str) -> Iterator[None]:
    """The lock that kerngate holds while it times on a card."""
    path = Path(os.environ.get("KERNGATE_LOCK_DIR") or "/tmp") / f"kerngate-{uuid}.lock"
    # /tmp may refuse O_CREAT on a file that another user owns.
    descriptor = os.open(
        path, os.O_RDONLY | os.O_NOFOLLOW | (0 if path.exists() else os.O_CREAT), 0o644
    )
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def in_fresh_processes(
    device: Json, count: int, work: Callable[..., Outcome], *arguments: object
) -> list[Outcome]:
    outcomes = []
    with card_lock(device["uuid"]):
        for number in range(1, count + 1):
            print(f"{device['id']}: trial {number} of {count}", file=sys.stderr)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                outcomes.append(fresh.submit(work, *arguments).result())
    return outcomes


def run_trial(cases: list[Json], device: Json, context: Json) -> Json:
    """Only this process imports PyTorch, so the parent never holds the card."""
    from . import trial

    return trial.run(cases, device, context)


def concluded(case: Json, outcomes: list[Json]) -> Json:
    for outcome in outcomes:
        if outcome["status"] != "ok":
            return {**case, **outcome, "time_ns": None, "trials_ns": []}
    trials = [outcome["samples"] for outcome in outcomes]
    times = {"time_ns": time_interval(trials), "trials_ns": trials}
    return {**case, "status": "ok", "reason": None, **times}


def run(ours: Json) -> Json:
    cases = plan(ours)
    (device,) = (entry for entry in ours["devices"] if entry["id"] == cases[0]["device"])
    context = {key: ours["context"][key] for key in ("seed", "trials", "budget_ms")}
    context["time"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    trials = in_fresh_processes(device, context["trials"], run_trial, cases, device, context)
    return {
        "format": ours["format"],
        "version": ours["version"],
        "context": {**context, "toolchain": trials[0]["toolchain"]},
        "devices": [device],
        "axis_defaults": ours.get("axis_defaults", {}),
        "cases": [
            concluded(case, [trial["outcomes"][index] for trial in trials])
            for index, case in enumerate(cases)
        ],
    }
