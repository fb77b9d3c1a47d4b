"""Sweeps that stall in a case, so that a test can act while they run."""

from pathlib import Path

STEERED = "probe/scripted/steered"


def events(log):
    lines = log.read_text().splitlines() if log.exists() else []
    return [
        dict(zip(("event", "device", "pid", "address"), line.split(), strict=True))
        for line in lines
    ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


def start_waiting(kg, *arguments, log="log", **env):
    """A sweep that stops inside a case, until the file `go` exists."""
    env = {"PROBE_FAULT": "wait", "PROBE_WAIT_FOR": "go", "PROBE_LOG": log, **env}
    return kg.start("run", STEERED, *kg.plugin("probe"), *arguments, env=env)
