"""Timing a call or a process, comparing answers, and printing a row of results."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

MAX_REPEATS = 5
TIME_BUDGET_SECONDS = 2.0  # a call is not repeated once its runs add up to this
# A child inherits its parent's peak resident size, so a small intermediate process starts the measured one.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_call(function: Callable[[], Any]) -> tuple[float, Any]:
    """Return the median seconds of a few calls after one warm-up call, and the result."""
    result, durations = function(), []
    while len(durations) < MAX_REPEATS and sum(durations) < TIME_BUDGET_SECONDS:
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return float(np.median(durations)), result


def measure_process(*arguments: object) -> tuple[float, float]:
    """Run Python with `arguments`. Return the seconds, and the peak resident megabytes of its largest process."""
    start = time.perf_counter()
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(f"Python failed with arguments {arguments}:\n{process.stderr}")
    return time.perf_counter() - start, int(process.stdout) / 1024


def is_agreement(ours: Any, theirs: Any, tolerance: float, min_fraction: float = 0.98) -> bool:
    """`min_fraction` is below 1 because a peer may fail to converge on a few samples of a batch."""
    return np.isclose(ours, theirs, rtol=tolerance, atol=tolerance / 10).mean() >= min_fraction


def check_agreement(label: str, ours: Any, theirs: Any, tolerance: float, min_fraction: float = 0.98) -> None:
    if not is_agreement(ours, theirs, tolerance, min_fraction):
        raise AssertionError(f"{label}: under {min_fraction:.0%} agree to {tolerance:g}; got {ours} and {theirs}")


def report_comparison(work: str, peer: str, our_seconds: float, peer_seconds: float, target: float) -> None:
    ratio = peer_seconds / our_seconds
    times = f"{1e3 * our_seconds:,.2f} | {1e3 * peer_seconds:,.2f}"
    verdict = "met" if ratio >= target else "MISSED"
    print(f"| {work} | {peer} | {times} | {ratio:,.3g} | {target:,.3g} | {verdict} |", flush=True)


def print_header() -> None:
    print("| Work | Peer | Ours, ms | Peer, ms | Times as fast | Target | |\n" + "| --- " * 7 + "|")
